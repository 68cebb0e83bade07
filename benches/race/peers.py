"""The seven peers and the floor. A peer's timed call allocates and computes one row-major result."""

import ctypes
import subprocess
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cases import Case
from namespace import Array, Jax, Namespace, Torch, TorchToOnnx

Call = Callable[[], Any]

# Below this, waking threads costs more than they save.
THREADED_COPY_BYTES = 1 << 19


@dataclass(frozen=True)
class Entry:
    """A peer with its inputs loaded, so that `compile` does nothing else."""

    compile: Callable[[], Call]
    to_numpy: Callable[[Any], Array] = np.asarray
    # Memory that the call reaches only through raw addresses.
    keeps_alive: object = None


def copy_into(target: Array, source: Array) -> Array:
    np.copyto(target, source)
    return target


def copy(case: Case) -> Entry:
    """The floor: as many bytes as the result has, copied into a ready buffer."""
    expected = case.expected()
    if expected.nbytes < THREADED_COPY_BYTES:
        return Entry(lambda: partial(copy_into, np.empty_like(expected), expected))
    source = Torch().lib.from_numpy(expected)
    target = source.clone()
    return Entry(lambda: partial(target.copy_, source))


def numpy(case: Case) -> Entry:
    xp, arrays = Namespace(), case.inputs()
    return Entry(lambda: lambda: np.ascontiguousarray(case.program(xp, *arrays)))


def pytorch(case: Case, compiled: bool = False) -> Entry:
    xp = Torch()
    tensors, program = [xp.lib.from_numpy(array) for array in case.inputs()], case.program

    def forward(*inputs: Array) -> Array:
        return program(xp, *inputs).contiguous()

    if not compiled:
        return Entry(lambda: partial(forward, *tensors))
    xp.lib.compiler.reset()
    return Entry(lambda: partial(xp.lib.compile(forward, fullgraph=True, dynamic=False), *tensors))


def xla(case: Case) -> Entry:
    import jax

    xp, buffers = Jax(), jax.block_until_ready(jax.device_put(case.inputs()))

    def compile() -> Call:
        executable = jax.jit(partial(case.program, xp)).lower(*buffers).compile()
        return lambda: executable(*buffers).block_until_ready()

    return Entry(compile)


def onnx_runtime(case: Case) -> Entry:
    import onnxruntime
    import torch

    xp, arrays, program, path = TorchToOnnx(), case.inputs(), case.program, case.folder / "model.onnx"

    class Wrapper(torch.nn.Module):
        def forward(self, *inputs: Array) -> Array:
            return program(xp, *inputs)

    torch.onnx.export(Wrapper().eval(), tuple(torch.from_numpy(array) for array in arrays), path, verbose=False)
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays]

    def compile() -> Call:
        session = onnxruntime.InferenceSession(path)
        feeds = {slot.name: value for slot, value in zip(session.get_inputs(), values, strict=True)}
        return partial(session.run_with_ort_values, None, feeds)

    return Entry(compile, lambda results: results[0].numpy())


def iree(case: Case) -> Entry:
    from iree import compiler, runtime

    text = case.mlir("portable").read_text()
    if "scf.for" in text:
        raise NotImplementedError("not tried: IREE runs out of memory on a loop of insert_slice ops")
    device = runtime.get_driver("local-task").create_default_device(allocators=["caching"])
    config = runtime.Config(device=device)
    signless = (array.view(np.int8) if array.dtype == np.uint8 else array for array in case.inputs())
    buffers = [runtime.asdevicearray(device, array) for array in signless]

    def compile() -> Call:
        flags = ["--iree-opt-level=O3", "--iree-llvmcpu-target-cpu=host"]
        binary = compiler.compile_str(text, target_backends=["llvm-cpu"], extra_args=flags)
        module = runtime.load_vm_module(runtime.VmModule.copy_buffer(config.vm_instance, binary), config)
        return partial(module.main, *buffers)

    return Entry(compile, lambda result: result.to_host())


# MLIR's stock passes, which fuse elementwise ops and use one thread, and then LLVM for this processor.
UPSTREAM_PIPELINE = [
    [
        "mlir-opt-22",
        *"--llvm-request-c-wrappers --canonicalize --linalg-generalize-named-ops".split(),
        *"--linalg-fuse-elementwise-ops --canonicalize --cse --eliminate-empty-tensors".split(),
        "--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map",
        *"--buffer-deallocation-pipeline --convert-bufferization-to-memref --convert-linalg-to-loops".split(),
        *"--expand-strided-metadata --lower-affine --convert-scf-to-cf --test-math-polynomial-approximation".split(),
        *"--convert-to-llvm --reconcile-unrealized-casts".split(),
    ],
    ["mlir-translate-22", "--mlir-to-llvmir"],
    ["opt-22", "-O3", "-mcpu=native", f"-mtriple={sysconfig.get_config_var('MULTIARCH')}"],
    ["llc-22", "-O3", "-mcpu=native", "-relocation-model=pic", "-filetype=obj"],
]


def mlir(case: Case) -> Entry:
    arrays, expected, free = case.inputs(), case.expected(), ctypes.CDLL(None).free

    def descriptor(array: Array) -> Any:
        """A memref is its allocation, its data, an offset, its extents and its strides, all 64 bits wide."""
        words = [*[array.ctypes.data] * 2, 0, *array.shape, *(stride // array.itemsize for stride in array.strides)]
        return (ctypes.c_int64 * len(words))(*words)

    inputs, descriptor_type = [descriptor(array) for array in arrays], type(descriptor(expected))

    class Result:
        def __init__(self, function: Any) -> None:
            self.words = descriptor_type()
            function(self.words, *inputs)

        def __del__(self) -> None:
            free(ctypes.c_void_p(self.words[0]))

        def to_numpy(self) -> Array:
            _, data, offset, *layout = self.words
            strides = [stride * expected.itemsize for stride in layout[expected.ndim :]]
            reach = sum((extent - 1) * stride for extent, stride in zip(expected.shape, strides, strict=True))
            memory = ctypes.string_at(data + offset * expected.itemsize, reach + expected.itemsize)
            return np.ndarray(layout[: expected.ndim], expected.dtype, memory, strides=strides)

    def compile() -> Call:
        code, library = case.mlir("portable").read_bytes(), case.folder.resolve() / "upstream.so"
        for command in UPSTREAM_PIPELINE:
            code = subprocess.run(command, input=code, capture_output=True, check=True).stdout
        library.with_suffix(".o").write_bytes(code)
        link = ["-lm", f"-L{llvm}", f"-Wl,-rpath,{llvm}", "-l:libmlir_c_runner_utils.so.22.1"]
        subprocess.run(["cc", "-shared", "-o", library, library.with_suffix(".o"), *link], check=True)
        return partial(Result, ctypes.CDLL(str(library))._mlir_ciface_main)

    llvm = subprocess.check_output(["llvm-config-22", "--libdir"], text=True).strip()
    return Entry(compile, Result.to_numpy, keeps_alive=arrays)


PEERS: dict[str, Callable[[Case], Entry]] = {
    "numpy": numpy,
    "pytorch": pytorch,
    "inductor": partial(pytorch, compiled=True),
    "xla": xla,
    "onnxruntime": onnx_runtime,
    "iree": iree,
    "mlir": mlir,
    "copy": copy,
}
