from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch
import transformers
from scenes import BLIND, BOX, ROOM, SOFA, shot, visit

import scene_graph_ros as sg
from scene_graph_ros.nets import stored
from scene_graph_ros.sensors.recordings.recording import Recording

LEARNED = sg.Config(ldi={'quality': 'learned'})


def plain(frame):
    return sg.Frame(color=frame.color, camera=frame.camera, world_T_camera=frame.world_T_camera)


@pytest.mark.parametrize('layers', ['two', 'objects'])
def test_learned_layers_keep_the_view_and_find_the_room_behind(layers):
    frame, empty = shot(2), shot(2, replace(ROOM, items=()))
    ldi, fast = (sg.build_ldi(frame, layers=layers, config=one) for one in (LEARNED, None))
    assert np.array_equal(ldi.render(np.eye(4)).color, fast.render(np.eye(4)).color)
    behind = ldi.layer(1) if layers == 'two' else ldi.object_layer(0)
    depth = behind.depth[ldi.margin : -ldi.margin, ldi.margin : -ldi.margin]
    own = np.isin(frame.masks.ids, (SOFA.id, BOX.id)) & (empty.depth > 0)
    assert np.median(abs(depth / empty.depth.clip(0.1) - 1)[own]) < 0.04


def test_predicted_depth_is_near_the_real_one(data):
    with Recording(data / 'lounge') as recording:
        real = list(islice(recording, 0, 161, 32))
    errors = [
        abs(sg.predict_depth(plain(f)).depth[f.depth > 0] / f.depth[f.depth > 0] - 1).mean()
        for f in real
    ]
    assert np.mean(errors) < 0.27


def test_predicted_depth_is_marked_and_mapped_only_on_request(tmp_path):
    frame = plain(visit()[0])
    sg.build_ldi(frame, layers='objects').save(tmp_path / 'ldi.npz')
    assert not sg.Ldi.load(tmp_path / 'ldi.npz').measured
    guessed = sg.predict_depth(frame)
    for refused in (frame, guessed, sg.inpaint(frame, visit()[0].masks.ids == BOX.id)):
        with pytest.raises(sg.InputError, match='no measured depth'):
            sg.Mapper(sg.Config.load(None, BLIND)).add(refused)
    with pytest.raises(sg.InputError, match='need measured depth'):
        sg.build_ldi(frame, memory=sg.Memory())
    (mapper := sg.Mapper(sg.Config.load(None, {**BLIND, 'map.predicted_depth': True}))).add(guessed)
    assert len(mapper.cloud()[0]) > 1000


@pytest.mark.parametrize('kind', ['metric', 'relative'])
def test_a_named_depth_model_is_used(tmp_path, kind):
    torch.manual_seed(0)
    backbone = transformers.Dinov2Config(
        hidden_size=24,
        num_hidden_layers=4,
        num_attention_heads=2,
        out_indices=[1, 2, 3, 4],
        reshape_hidden_states=False,
    )
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone,
        reassemble_hidden_size=24,
        neck_hidden_sizes=[8] * 4,
        fusion_hidden_size=8,
        initializer_range=0.2 * (kind == 'relative'),
        depth_estimation_type=kind,
        max_depth=14 if kind == 'metric' else 1,
    )
    model = transformers.DepthAnythingForDepthEstimation(config)
    torch.nn.init.constant_(model.head.conv3.bias, 0 if kind == 'metric' else 50)
    model.save_pretrained(tmp_path)
    transformers.DPTImageProcessor(size={'height': 56, 'width': 56}).save_pretrained(tmp_path)
    frame = plain(visit()[0])
    theirs, ours = (
        sg.predict_depth(frame, sg.Config(images={'depth_model': m})).depth
        for m in (str(tmp_path), '')
    )
    if kind == 'metric':  # with no weights, its sigmoid gives half of its range
        assert theirs == pytest.approx(7, rel=0.01)
    else:
        assert (1 / theirs).mean() == pytest.approx((1 / ours).mean(), rel=0.1)
        assert abs(theirs - ours).mean() > 0.1


def test_missing_and_mismatched_weights_are_named(tmp_path):
    config, frame = sg.Config(images={'weights': str(tmp_path), 'inpaint': 'learned'}), visit()[0]
    with pytest.raises(sg.InputError, match='there are no weights'):
        sg.inpaint(frame, frame.masks.ids == BOX.id, config)
    arrays, settings = stored.read(stored.path_of('inpaint'), 'inpaint')
    for model, width in (('objects', settings['width']), ('inpaint', 8)):
        stored.write(tmp_path / 'inpaint.safetensors', model, arrays, {**settings, 'width': width})
        with pytest.raises(sg.InputError, match=r'cannot use .* as inpaint weights'):
            sg.inpaint(frame, frame.masks.ids == BOX.id, config)
    with pytest.raises(sg.InputError, match=r'images\.encoder'):
        sg.predict_depth(frame, sg.Config(images={'encoder': 'facebook/detr-resnet-50'}))
