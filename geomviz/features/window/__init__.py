"""Window: what a sliding window reads, pads and leaves out."""

from functools import partial
from typing import Annotated, Literal, TypedDict, Unpack, overload

from geomviz.core.limits import check_image_size
from geomviz.core.settings import Option
from geomviz.core.signature import FileIn, Pairs, feature
from geomviz.features.window.access import AccessResult, AccessSettings, Resizable
from geomviz.features.window.access_figure import access_scene
from geomviz.features.window.access_words import explained
from geomviz.features.window.configure import KERNELS, Kernel, KernelName, configure
from geomviz.features.window.convolution import ConvolutionResult, convolve
from geomviz.features.window.convolution_figure import convolution_scene
from geomviz.features.window.result import MAX_SIDE, XY, Four, both_axes, checked_size
from geomviz.figures.report import Report
from geomviz.formats.inputs import BoxesLike, described, load_inputs
from geomviz.geometry.buffer import Format
from geomviz.geometry.convolution import Padding, Slide
from geomviz.pixels.decode import ImageLike

_MOST = 1024
_Factor = float | tuple[float, float]
_access = partial(Option, mode="access", low=0, high=_MOST, advanced=True)
_convolution = partial(Option, mode="convolution", low=1, high=_MOST)


class _Either(TypedDict, total=False):
    boxes: BoxesLike
    names: FileIn
    read: Pairs
    tensor_size: XY | None


class _Access(_Either, total=False):
    mode: Literal["access"]
    preset: KernelName
    resizable: Resizable
    border_undefined: bool
    iteration: int | None
    input_padding: int | Four
    output_padding: int | Four
    format: Format
    step: int | XY | None
    read_rect: Four | None
    write_rect: Four | None
    border: int | Four | None
    read_scale: _Factor | None
    write_scale: _Factor | None
    window: Four | None
    input_region: Four | None
    output_size: XY | None


class _Convolution(_Either, total=False):
    mode: Literal["convolution"]
    kernel: int | XY
    stride: int | XY
    padding: Padding | int | XY
    dilation: int | XY
    element: XY | None


@overload
def window(image: ImageLike, **access: Unpack[_Access]) -> Report[AccessResult]: ...
@overload
def window(image: ImageLike, **convolution: Unpack[_Convolution]) -> Report[ConvolutionResult]: ...
@feature
def window(
    image: ImageLike,
    *,
    boxes: BoxesLike = None,
    names: FileIn = None,
    read: Pairs = None,
    mode: Literal["access", "convolution"] = "access",
    preset: Annotated[KernelName, Option(mode="access")] = "3x3-8",
    resizable: Annotated[Resizable, Option(mode="access")] = "both",
    border_undefined: Annotated[bool, Option(mode="access")] = False,
    iteration: Annotated[int | None, _access(low=1, high=MAX_SIDE**2)] = None,
    input_padding: Annotated[int | Four, _access()] = 0,
    output_padding: Annotated[int | Four, _access()] = 0,
    format: Annotated[Format, _access()] = "U8",
    step: Annotated[int | XY | None, _access(low=1)] = None,
    read_rect: Annotated[Four | None, _access(low=-_MOST)] = None,
    write_rect: Annotated[Four | None, _access(low=-_MOST)] = None,
    border: Annotated[int | Four | None, _access()] = None,
    read_scale: Annotated[_Factor | None, _access(low=0.001, high=64)] = None,
    write_scale: Annotated[_Factor | None, _access(low=0.001, high=64)] = None,
    window: Annotated[Four | None, _access(low=-_MOST, high=MAX_SIDE)] = None,
    input_region: Annotated[Four | None, _access(high=MAX_SIDE)] = None,
    output_size: Annotated[XY | None, _access(low=1, high=MAX_SIDE)] = None,
    kernel: Annotated[int | XY, _convolution()] = 7,
    stride: Annotated[int | XY, _convolution()] = 2,
    padding: Annotated[Padding | int | XY, _convolution(low=0)] = "same",
    dilation: Annotated[int | XY, _convolution(advanced=True)] = 1,
    element: Annotated[XY | None, _convolution(low=0, high=2 * MAX_SIDE, advanced=True)] = None,
    tensor_size: Annotated[XY | None, Option(low=1, high=MAX_SIDE, advanced=True)] = None,
) -> Report[AccessResult | ConvolutionResult]:
    """What a sliding window reads, pads and leaves out: an Arm Compute Library kernel's, or a convolution's.

    Args:
        image: An image file, a size such as 640x480, or a bundled photo such as example:coffee. From Python,
            also a Pillow image or an array.
        boxes: Bounding boxes: a file in any known format, or rows of x1, y1, x2, y2 in pixels.
        names: A file of class names for the boxes.
        read: What the box file leaves open, such as form=xywh.
        mode: ACL's access window, or a convolution's. A convolution's setting implies the second.
        preset: The kernel: a filter and how many outputs it makes at once, or a scaler.
        resizable: Which tensors are not yet allocated, and so can still be padded.
        border_undefined: Skip the outputs whose filter would reach outside the image.
        iteration: The iteration to show, from 1. By default the last.
        input_padding: Padding that the input already has: one number, or top,right,bottom,left.
        output_padding: The same for the output.
        format: The element type of both tensors.
        step: The window's step, if not the preset's: x, or x,y.
        read_rect: The rectangle read at each position: x,y,width,height.
        write_rect: The rectangle written at each position: x,y,width,height.
        border: The filter's reach: one number, or top,right,bottom,left.
        read_scale: Position to input: one factor, or x,y.
        write_scale: Position to output: one factor, or x,y.
        window: The window: x start,x end,y start,y end. By default the maximum window.
        input_region: The input's valid region: x,y,width,height. By default all.
        output_size: Width,height of the output. By default it follows the scales.
        kernel: A convolution's kernel size: one number, or width,height.
        stride: Its stride: one number, or x,y.
        padding: TensorFlow's same or valid, symmetric (half the kernel on both sides), or PyTorch's number
            or x,y.
        dilation: Distance between taps: one number, or x,y.
        element: The output to show: x,y. By default the middle one.
        tensor_size: Width,height to use in place of the image's, such as 20x10.

    Example:
        >>> gv.window("224x224", kernel=7, stride=2, padding="same").result.output_size
        (112, 112)
    """
    inputs = load_inputs(image, described(boxes, names, read))
    size = tensor_size or inputs.photo.size
    check_image_size(*size, "The tensor")
    checked_size(size, "The tensor")
    if mode == "convolution":
        slides = list(map(Slide, size, both_axes(kernel), both_axes(stride), both_axes(dilation)))
        convolved = convolve(inputs, slides, padding, element)
        return Report(convolved, partial(convolution_scene, convolved))
    step = (step, 1) if isinstance(step, int) else step
    given = zip((step, read_rect, write_rect, border, read_scale, write_scale), KERNELS[preset], strict=True)
    declared = Kernel._make(usual if own is None else own for own, usual in given)
    paddings = input_padding, output_padding
    chosen = AccessSettings(
        resizable, border_undefined, iteration, *paddings, format, window, input_region, output_size
    )
    result = explained(configure(inputs, size, declared, chosen), inputs.findings)
    name = preset if declared == KERNELS[preset] else f"{preset}, changed"
    return Report(result, partial(access_scene, result, name))
