"""Photographs the final screen of a simulated run: screenshot.py FILE.png WIDTHxHEIGHT."""

import sys

from PIL import Image

from lab import Machine, direct


def final_screen(width, height, *options, **request):
    with Machine(*direct(*options), "-device", f"VGA,xres={width},yres={height},vgamem_mb=64",
                 target="sim", **request) as machine:
        machine.expect("# verdict: ")
        machine.wait_until_halted()
        machine.photograph(machine.folder / "screen.ppm")
        return Image.open(machine.folder / "screen.ppm").convert("RGB")


if __name__ == "__main__":
    picture = final_screen(*sys.argv[2].split("x"), smp=4,
                           faults=("kvm-amd-lvtpc-masked", "stuck0:0xc0010205:0x100@2"))
    picture.quantize().save(sys.argv[1], optimize=True)
