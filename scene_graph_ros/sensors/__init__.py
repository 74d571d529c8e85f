"""From messages, bags and files to posed frames and clouds."""
