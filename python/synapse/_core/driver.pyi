from collections.abc import Callable, Sequence

class Architecture:
    def __init__(
        self,
        file: bytes | None,
        yaml: str | None,
        array: str | None,
        topology: str | None,
        settings: list[str],
        /,
    ) -> None: ...
    @property
    def columns(self) -> int: ...
    @property
    def rows(self) -> int: ...
    def to_yaml(self) -> str: ...
    def to_json(self) -> str: ...
    def draw(self) -> str: ...
    def headline(self) -> str: ...

class Source: ...

class MappingCache:
    @property
    def searches(self) -> int: ...

class Parameter:
    name: str
    shape: list[int]
    is_result: bool
    written: bool
    dtype: str

class Compiled:
    def parameters(self) -> list[Parameter]: ...
    def is_native(self) -> bool: ...
    def results(self) -> list[int]: ...

class Inputs:
    def add(self, argument: int, descriptor: str, shape: Sequence[int], data: bytes, /) -> None: ...

def prepare(
    kernel: str | Source,
    is_mlir: bool,
    given: Inputs,
    arch: Architecture | None,
    *,
    function: str = "",
    seed: int = 0,
    dataflow: str = "auto",
    fuse: bool = True,
    blocks: dict[str, int] = ...,
    order: list[str] = ...,
    exact_mapper: bool = False,
    exhaustive: bool = False,
    engine: str = "systemc",
    mappings: MappingCache | None = None,
    array: str | None = None,
    topology: str | None = None,
    settings: list[str] = ...,
    mapping: bytes | None = None,
    f64_as_f32: bool = False,
    rtl: bytes | None = None,
    fuses_always: bool = False,
    include: list[bytes] = ...,
    define: list[str] = ...,
    sources: list[bytes] = ...,
    from_main: str | None = None,
) -> Compiled: ...
def run(
    compiled: Compiled,
    given: Inputs,
    engine: str,
    *,
    seed: int = 0,
    check: bool = True,
    rtl: bytes | None = None,
    trace: bytes | None = None,
    energy_table: bytes | None = None,
    profile: bool = False,
    no_host: bool = False,
) -> tuple[str, str, list[bytearray], str]: ...
def axi_sources(arch: Architecture, /) -> list[tuple[str, str]]: ...
def rtl_sources(arch: Architecture, /) -> list[tuple[str, str]]: ...
def cached_folder(kind: str, key: str, build: Callable[[bytes], None], /) -> bytes: ...
def translate(path: bytes, function: str, /) -> str: ...
def is_gemm_spec(kernel: str, /) -> bool: ...
def check_gemm_spec(spec: str, /) -> None: ...
def run_command_line(
    arguments: list[bytes], call: Callable[[str, str, list[bytes]], int], /
) -> int: ...
def write_file(path: bytes, contents: bytes, /) -> None: ...
def rtl_architecture_file(folder: bytes, /) -> str: ...
def energy_prices(file: bytes | None, /) -> dict[str, float]: ...
def suggest(word: str, choices: Sequence[str], /) -> str: ...
def yaml_advice(text: str, /) -> str: ...
