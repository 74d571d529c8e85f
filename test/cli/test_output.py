import os
import shlex
from pathlib import Path

import numpy as np
import pytest
import trimesh
from graphs import study
from scenes import clean

from scene_graph_ros import InputError, Places, SceneGraph
from scene_graph_ros.cli.main import app
from scene_graph_ros.cli.output import RECORD, Job, Output
from scene_graph_ros.sim.bag import write_bag

PLAIN = '--set detector.model=none --set goal.network=false --set goal.embedder=none'


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study().save('room.json')
    study().among([1, 3, 5]).save('other.json')


def run(line):
    plain = [] if line.startswith('export') else PLAIN.split()
    app([*shlex.split(line), *plain], standalone_mode=False)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob('*')}


def refused(line, cause):
    before = contents()
    with pytest.raises(InputError, match=cause):
        run(line)
    assert contents() == before


def write(job, overwrite=False, folder='out', **files):
    with Output(Path(folder), overwrite).draft(job) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


@pytest.mark.parametrize(
    ('line', 'file'),
    [
        ('replay missing --out out', 'settings.yaml'),
        ('demo --out out', 'second_visit/matches.json'),
        ('export missing.json --out out/room.dot', 'room.dot'),
        ('ldi missing --out out', 'layers.png'),
        ('imagine missing --out out', 'edits.yaml'),
        ('tidy missing.json --out out', 'edits.yaml'),
        ('furnish nowhere --size 4,3 --out out', 'steps.png'),
        ('localize missing --store places.db --out out', 'alignment.png'),
        ('eval missing --out out', 'report.html'),
        ('eval --table dreams --table furnish --out out', 'furnish.txt'),
        ('train priors --data missing --out out', 'priors.safetensors'),
    ],
)
def test_each_command_spares_a_users_file_before_it_reads_anything(line, file):
    Places('places.db').close()
    Path('out', file).parent.mkdir(parents=True)
    Path('out', file).write_text('mine')
    refused(line, f'{file} is already there.*--overwrite')


@pytest.mark.parametrize(
    ('line', 'file'),
    [
        ('export {}.json --out out.json', 'out.json'),
        ('tidy {}.json', 'out/tidy/goal.json'),
        ('imagine {}.json --edit "remove cup"', 'out/goal/edits.yaml'),
        ('localize {}.json --store places.db', 'out/localize/matches.json'),
    ],
)
def test_only_the_same_job_replaces_its_untouched_output(line, file):
    run('places add study room.json --store places.db')
    run(line.format('room'))
    first = Path(file).read_text()
    run(line.format(f'../{Path.cwd().name}/room'))
    refused(line.format('other'), 'another job .*room.json')
    Path(file).write_text(first + ' ')
    refused(line.format('room'), 'has been changed')
    run(line.format('room') + ' --overwrite')
    assert Path(file).read_text() == first


@pytest.mark.parametrize(
    'line',
    [
        'replay scan/cloud.ply --out scan',
        'replay scan/cloud.ply --out alias',
        'replay scan/../alias/cloud.ply --out new/../scan',
        'replay soft.ply --out scan',
        'replay hard.ply --out scan',
        'replay scan --out scan',
        'replay bag --config scan/settings.yaml --out scan',
        'replay bag --set input.mask_names=scan/settings.yaml --out scan',
        'imagine room.json --edits scan/edits.yaml --out scan',
        'tidy room.json --set goal.household=scan/edits.yaml --out scan',
        'export room.json --out link.json',
        'export room.json --boxes other.json --out other.json',
        'eval bag --against scan --out alias',
    ],
)
def test_an_input_is_never_replaced(line):
    Path('scan').mkdir()
    for name in ('cloud.ply', 'settings.yaml', 'edits.yaml', 'results.json'):
        Path('scan', name).write_text('# mine')
    for link, target in {
        'alias': 'scan',
        'soft.ply': 'scan/cloud.ply',
        'link.json': 'room.json',
    }.items():
        Path(link).symlink_to(target)
    os.link('scan/cloud.ply', 'hard.ply')
    refused(f'{line} --overwrite', 'would replace .*the input')


def test_a_map_outlives_another_recording_at_its_path_but_not_other_settings():
    floor = np.mgrid[0:2:0.02, 0:2:0.02, 0:1].reshape(3, -1).T
    trimesh.PointCloud(floor).export('scan.ply')
    run('replay scan.ply')
    run('replay scan.ply --set map.voxel_size=0.04')
    assert 'voxel_size: 0.04' in Path('out/settings.yaml').read_text()
    refused('tidy out/graph.json --out out', 'report.html is from another job')
    trimesh.PointCloud(floor * 1.1).export('scan.ply')
    refused('replay scan.ply', 'was made from an earlier scan.ply')


def test_a_job_may_run_again_inside_its_recordings_folder():
    Path('scan').mkdir()
    Path('scan/depth').write_text('1')
    job = Job('replay', ['cloud'], Path('scan'), recorded=True)
    for text in ('larger than the recording', 'new'):
        write(job, folder='scan', cloud=text)
    assert Path('scan/cloud').read_text() == 'new'


def test_a_file_that_the_job_no_longer_writes_goes_unless_it_was_edited():
    job = Job('localize', ['a', 'b', 'c'])
    write(job, a='1', b='1', c='1')
    Path('out/c').write_text('edited')
    write(job, overwrite=True, a='2')
    assert sorted(os.listdir('out')) == [RECORD, 'a', 'c']


def test_an_edit_made_while_the_job_runs_is_kept():
    write(job := Job('replay', ['a']), a='1')

    def run_again():
        with Output(Path('out')).draft(job) as draft:
            (draft / 'a').write_text('2')
            Path('out/a').write_text('edited')

    with pytest.raises(InputError, match='has been changed'):
        run_again()
    assert (Path('out/a').read_text(), sorted(os.listdir('out'))) == ('edited', [RECORD, 'a'])


def test_a_damaged_record_only_makes_files_unknown():
    write(job := Job('replay', ['a']), a='1')
    Path('out', RECORD).write_text('{"files": [')
    with pytest.raises(InputError, match='already there'):
        write(job, a='2')
    write(job, overwrite=True, a='2')
    write(job, a='3')
    assert Path('out/a').read_text() == '3'


def test_a_taken_name_is_refused_before_the_recording_is_read():
    run('places add study room.json --store places.db')
    refused('places add study missing --store places.db', 'already a place')


def test_a_replays_folder_stands_for_its_graph(capsys):
    Path('out').mkdir()
    study().save('out/graph.json')
    run('export out --out copy.json')
    assert SceneGraph.load('copy.json') == SceneGraph.load('room.json')
    run('find out cup')
    assert 'cup 5' in capsys.readouterr().out
    run('tidy out')
    assert Path('out/tidy/goal.json').exists()
    run('imagine out --edit "remove cup"')
    assert SceneGraph.load('out/goal/goal.json').find('cup') == []
    Path('out/broken.mcap').write_text('a recording that was replayed into its own folder')
    refused('imagine out --edit "remove cup" --out other', 'broken.mcap')


def test_start_and_end_choose_a_part_of_a_recording():
    write_bag(Path('bag'), clean())
    run('replay bag --out whole')
    run('replay bag --start 1 --end 2.5')
    whole, part = (SceneGraph.load(f'{name}/graph.json') for name in ('whole', 'out'))
    zero = min(node.first_seen for node in whole.nodes)
    assert min(node.first_seen for node in part.nodes) - zero == pytest.approx(1.1, abs=0.15)
    assert part.stamp - zero == pytest.approx(2.4, abs=0.15)
