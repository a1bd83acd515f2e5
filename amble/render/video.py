"""Frames to an mp4 or gif file, through the ffmpeg that imageio-ffmpeg ships."""

import subprocess
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import imageio_ffmpeg

from amble.files import replacing
from amble.render.scene import Frame

# A GIF's delays are whole hundredths of a second, which 30 frames a second are not.
FRAME_RATES = {".mp4": 30, ".gif": 25}
_CODECS = {
    ".mp4": "-vf scale=out_color_matrix=bt709 -colorspace bt709 -color_primaries bt709 "
    "-color_trc bt709 -c:v libx264 -preset veryfast -crf 20 -pix_fmt yuv420p -movflags +faststart "
    "-tune zerolatency -threads 2",  # Looking ahead and more threads each hold many frames.
    ".gif": "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none",
}


def write_video(path: Path, frames: Iterable[Frame], width: int, height: int) -> None:
    """Encode at the suffix's frame rate. If ffmpeg fails, raise OSError and leave no file."""
    suffix = path.suffix.lower()
    source = f"-f rawvideo -pix_fmt rgb24 -s {width}x{height} -r {FRAME_RATES[suffix]} -i pipe:"
    command = [imageio_ffmpeg.get_ffmpeg_exe(), *f"-y -v error {source} {_CODECS[suffix]}".split()]
    # Not imageio's writer, which does not report an encoder that fails, as on a full disk.
    with replacing(path) as draft, tempfile.TemporaryFile() as log:
        command.append(f"file:{draft}")
        encoder = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log)
        assert encoder.stdin is not None
        try:
            with suppress(BrokenPipeError):
                for frame in frames:
                    encoder.stdin.write(frame.data)
        except BaseException:
            encoder.kill()
            raise
        finally:
            encoder.communicate()
        log.seek(0)
        complaint = log.read().decode(errors="replace").strip().partition("\n")[0]
        if encoder.returncode or complaint:
            raise OSError(f"ffmpeg could not write {path}: {complaint or encoder.returncode}")
