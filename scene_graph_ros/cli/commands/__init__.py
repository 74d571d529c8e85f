"""The arguments and help of the commands. They import little, so that `--help` is quick."""
