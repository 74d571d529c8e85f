"""Pictures as people save them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from scene_graph_ros.config import Config
from scene_graph_ros.errors import InputError, first_line
from scene_graph_ros.files import PathLike, reading
from scene_graph_ros.geometry.arrays import ColorImage, Raster
from scene_graph_ros.geometry.camera import Camera
from scene_graph_ros.limits import MAX_PIXELS, check_limit
from scene_graph_ros.sensors.frame import Frame
from scene_graph_ros.sensors.messages.calibration import Lens

SUFFIXES = ('.jpg', '.jpeg', '.png', '.webp', '.bmp', '.tif', '.tiff')
_FORMATS = ('JPEG', 'PNG', 'BMP', 'PPM', 'WEBP', 'TIFF')  # trying the last two loads every plugin
FILM_DIAGONAL, USUAL_FOCAL = math.hypot(36, 24), 28.0  # millimetres, as EXIF gives a lens


def read_photo(path: PathLike, config: Config | None = None) -> Frame:
    """A frame with no depth. The lens is `input.intrinsics`, or from EXIF, or else a phone's."""
    rgba, focal = read_picture(path)
    if intrinsics := (config or Config()).input.intrinsics:
        return Frame(color=_on_white(rgba), camera=Lens.given(intrinsics, rgba.shape[:2]).camera)
    return Frame(color=_on_white(rgba), camera=guessed_camera(rgba, focal))


def guessed_camera(image: ColorImage, focal: float = USUAL_FOCAL) -> Camera:
    height, width = image.shape[:2]
    f = focal / FILM_DIAGONAL * math.hypot(width, height)
    return Camera(width=width, height=height, fx=f, fy=f, cx=(width - 1) / 2, cy=(height - 1) / 2)


def read_color(path: PathLike) -> ColorImage:
    """(H, W, 3) uint8 RGB."""
    return _on_white(read_picture(path)[0])


def read_picture(path: PathLike) -> tuple[Raster, float]:
    """Upright (H, W, 4) uint8 RGBA, and the focal length of its lens for 35 mm film."""
    with opened_image(path) as image:
        focal = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
        upright = ImageOps.exif_transpose(image) or image
        return np.array(in_eight_bits(upright, 'RGBA')), float(focal or USUAL_FOCAL)


@contextmanager
def opened_image(path: PathLike) -> Iterator[Image.Image]:
    """Open a picture. Any fault in it, even one found while decoding, becomes an InputError."""
    with reading(path), Path(path).open('rb') as file:
        try:
            image = Image.open(file, formats=_FORMATS)
            check_limit(image.width * image.height, MAX_PIXELS, 'pixels')
            yield image
        except UnidentifiedImageError as error:
            raise InputError('not a JPEG, PNG, WebP, BMP, TIFF or PGM picture') from error
        except (OSError, SyntaxError, Image.DecompressionBombError) as error:
            raise InputError(f'cannot read the picture ({first_line(error)})') from error


def in_eight_bits(image: Image.Image, mode: str) -> Image.Image:
    if image.mode.startswith('I'):  # 16-bit grey, which `convert` would clip rather than scale
        image = Image.fromarray((np.array(image) >> 8).astype(np.uint8))
    return image.convert(mode)


def _on_white(rgba: Raster) -> ColorImage:
    picture = Image.fromarray(rgba)
    white = Image.new('RGBA', picture.size, 'white')
    return np.array(Image.alpha_composite(white, picture))[..., :3]
