import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

import scene_graph_ros as sg

COLOR = np.random.default_rng(0).integers(256, size=(24, 32, 3), dtype=np.uint8)
GREY = COLOR[..., :1].repeat(3, axis=2)
CLEAR = np.arange(32) < 8


def turned(path):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(COLOR)).save(path, exif=exif)


@pytest.mark.parametrize(
    ('write', 'wanted'),
    [
        (lambda path: cv2.imwrite(path, GREY[..., 0]), GREY),
        (lambda path: cv2.imwrite(path, GREY[..., 0] * np.uint16(257)), GREY),
        (lambda path: cv2.imwrite(path, COLOR[..., ::-1] * np.uint16(257)), COLOR),
        (
            lambda path: Image.fromarray(
                np.dstack([COLOR, np.tile(~CLEAR * np.uint8(255), (24, 1))])
            ).save(path),
            np.where(CLEAR[:, None], 255, COLOR),
        ),
        (turned, COLOR),
    ],
    ids=['grey', '16-bit grey', '16-bit', 'transparent', 'turned'],
)
@pytest.mark.parametrize('suffix', ['.png', '.tif'])
def test_a_photo_is_read_as_it_looks(tmp_path, write, wanted, suffix):
    write(path := tmp_path / f'photo{suffix}')
    frame = sg.read_photo(path)
    assert np.array_equal(frame.color, wanted)
    assert frame.color_only


def test_the_lens_comes_from_exif(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.FocalLengthIn35mmFilm] = 50
    Image.new('RGB', (360, 240)).save(tmp_path / 'photo.jpg', exif=exif)
    assert sg.read_photo(tmp_path / 'photo.jpg').camera.fx == pytest.approx(500)


@pytest.mark.parametrize(('kept', 'cause'), [(4, 'not a JPEG'), (900, 'truncated')])
def test_a_damaged_photo_is_named(tmp_path, kept, cause):
    Image.fromarray(COLOR).save(path := tmp_path / 'photo.png')
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(sg.InputError, match=f'photo.png.*{cause}'):
        sg.read_photo(path)
