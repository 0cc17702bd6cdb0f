"""The C structs, field for field. A test holds them against the headers."""

import ctypes
from ctypes import POINTER, c_bool, c_double, c_int, c_int32, c_int64, c_size_t, c_uint8, c_uint64
from ctypes import c_char_p as text
from ctypes import c_void_p as address
from typing import Any

MAX_RANK = 8
CLUSTER_PLOT_TRACKS = 2000

# The names of each enum's values, in order.
LAYOUTS = ("packed", "upper", "symmetric", "csr", "table")
DTYPES = ("f64", "f32", "f16", "i64", "i32", "i16", "i8", "auto")
SENSES = ("minimize", "maximize")
SHARINGS = ("memfd", "cuda_ipc", "cuda_fd")
KINDS = ("binary", "spin", "integer", "slack", "auxiliary")
ENCODINGS = ("log", "unary", "onehot", "domainwall")
STARTS = ("never", "shared", "fallback", "private", "joinable")
EVENTS = ("none", "version", "solution", "drop")
ENDS = ("complete", "time", "target", "cancelled", "stagnation")


def struct(tag: str, /, **fields: Any) -> Any:
    return type(f"qog_{tag}", (ctypes.Structure,), {"_fields_": list(fields.items())})


def options(tag: str, /, **fields: Any) -> Any:
    """A struct that starts with its own size, which its constructor sets."""

    def initialise(self: ctypes.Structure, **values: Any) -> None:
        ctypes.Structure.__init__(self, size=ctypes.sizeof(self), **values)

    made = struct(tag, size=c_size_t, **fields)
    made.__init__ = initialise
    return made


def list_of(item: Any) -> Any:
    return POINTER(POINTER(item))


extents = c_int64 * MAX_RANK
texts = POINTER(text)
wholes = POINTER(c_int64)
octets = POINTER(c_uint8)

number = struct("number", value=c_double, whole=c_bool, text=ctypes.c_char * 47)
row_range = struct("range", first=c_int64, end=c_int64)
labels = struct("labels", count=c_int64, names=texts)
array = struct(
    "array",
    name=text,
    rank=c_int,
    shape=extents,
    axes=text * MAX_RANK,
    labels=POINTER(labels) * MAX_RANK,
)
variable = struct(
    "variable",
    array=POINTER(array),
    kind=c_int,
    encoding=c_int,
    first_bit=c_int64,
    bit_count=c_int64,
)
param = struct("param", name=text, automatic=c_bool, value=number)
constraint = struct(
    "constraint", name=text, soft=c_bool, form=text, rule=text, varies=c_bool, weight=number
)
model_info = struct(
    "model_info",
    bits=c_int64,
    sense=c_int,
    weighed=c_bool,
    offset=number,
    variable_count=c_size_t,
    variables=list_of(variable),
    constraint_count=c_size_t,
    constraints=list_of(constraint),
    param_count=c_size_t,
    params=list_of(param),
    table_count=c_size_t,
    tables=list_of(array),
    warning_count=c_size_t,
    warnings=texts,
    tour_table=text,
    tour_obstacle=text,
)
structure = struct(
    "structure",
    bits=c_int64,
    bit_element=wholes,
    bit_weight=wholes,
    group_count=c_int64,
    group_start=wholes,
    group_bits=wholes,
    group_exact=octets,
    group_constraint=POINTER(c_int32),
    slack_count=c_int64,
    slack_first_bit=wholes,
    slack_width=wholes,
    slack_constant=wholes,
    slack_start=wholes,
    term_bit=wholes,
    term_weight=wholes,
    slack_constraint=POINTER(c_int32),
    quota_count=c_int64,
    quota_start=wholes,
    quota_bits=wholes,
    quota_total=wholes,
)
violation = struct(
    "violation", constraint=text, rank=c_int, index=extents, amount=c_double, labels=text * MAX_RANK
)
values = struct("values", array=POINTER(array), count=c_int64, values=POINTER(c_double))
result = struct(
    "result",
    energy=number,
    objective=number,
    feasible=c_bool,
    violation_count=c_int64,
    violations_listed=c_size_t,
    violations=list_of(violation),
    values_count=c_size_t,
    values=list_of(values),
    bits=c_int64,
    solution=octets,
)
result_list = struct("result_list", count=c_size_t, results=list_of(result))
geometry = struct(
    "geometry",
    layout=c_int,
    dtype=c_int,
    bits=c_int64,
    bytes=c_int64,
    rank=c_int,
    shape=extents,
    strides=extents,
    h_at=c_int64,
    row_start_at=c_int64,
    column_at=c_int64,
    rows=row_range,
    is_shard=c_bool,
)
timing = struct(
    "timing", seconds=c_double, device_seconds=c_double, compile_seconds=c_double, compiles=c_int
)
view_summary = struct(
    "view_summary",
    geometry=POINTER(geometry),
    table=text,
    sharing=c_int,
    leases=c_int64,
    timing=POINTER(timing),
    holders=POINTER(c_int64),
)
model_summary = struct(
    "model_summary",
    name=text,
    version=c_int64,
    info=POINTER(model_info),
    view_count=c_size_t,
    views=list_of(view_summary),
)
model_list = struct("model_list", count=c_size_t, models=list_of(model_summary))

connect_options = options(
    "connect_options",
    socket=text,
    start=c_int,
    arguments=texts,
    interrupted=address,
    context=address,
)
server_info = struct(
    "server_info",
    **dict.fromkeys(("version", "socket", "backend", "device", "reason"), text),
    **dict.fromkeys(("pid", "models", "views", "leases", "bytes_used", "bytes_limit"), c_int64),
    builds=c_int64,
    compiles=c_int64,
    threads=c_int,
    state_dir=text,
    warning_count=c_size_t,
    warnings=texts,
    uuid=text,
)
device = struct(
    "device",
    backend=text,
    index=c_int,
    name=text,
    uuid=text,
    bytes=c_int64,
    major=c_int,
    minor=c_int,
)
device_list = struct("device_list", count=c_size_t, devices=list_of(device), reason=text)
event = struct(
    "event",
    kind=c_int,
    name=text,
    version=c_int64,
    energy=number,
    objective=number,
    feasible=c_bool,
)

view_options = options(
    "view_options",
    layout=c_int,
    dtype=c_int,
    round=c_bool,
    protect=c_bool,
    unmapped=c_bool,
    table=text,
    rows=POINTER(row_range),
    shard=c_int64,
    shards=c_int64,
)
view_info = struct(
    "view_info",
    id=c_uint64,
    geometry=POINTER(geometry),
    offset=number,
    sharing=c_int,
    device=c_int,
    built=c_bool,
    timing=POINTER(timing),
    **dict.fromkeys(("values", "h", "row_start", "column"), address),
    device_uuid=c_uint8 * 16,
    ipc_handle=c_uint8 * 64,
)
draft_options = options(
    "draft_options", model=address, bits=c_int64, layout=c_int, dtype=c_int, round=c_bool
)
draft_info = struct(
    "draft_info", geometry=POINTER(geometry), offset=number, device=c_int, values=address
)

listener = options("listener", context=address, note=address, progress=address, open_file=address)
input_options = options(
    "input_options",
    path=text,
    format=text,
    problem=text,
    instance=c_int64,
    maximize=c_bool,
    settings=texts,
    data=texts,
    listener=POINTER(listener),
)
samples = struct("samples", count=c_size_t, bits=c_int64, rows=octets)
export_options = options(
    "export_options", path=text, format=text, dtype=c_int, round=c_bool, listener=POINTER(listener)
)
solutions_options = options(
    "solutions_options",
    path=text,
    parameter=text,
    parameter_values=POINTER(c_double),
    listener=POINTER(listener),
)
format_info = struct("format_info", name=text, summary=text, reads=c_bool, writes=c_bool)
problem = struct("problem", name=text, summary=text, source=text)
overview = struct(
    "overview",
    **dict.fromkeys(("bits", "span", "side", "nonzeros"), c_int64),
    low=POINTER(c_double),
    high=POINTER(c_double),
)
overview_options = options("overview_options", side=c_int64)
plot_options = options("plot_options", path=text, pixels=c_int64)

method = struct("method", name=text, summary=text)
solve_progress = struct(
    "solve_progress",
    method=text,
    seconds=c_double,
    done=c_double,
    best=POINTER(result),
    search=address,
    cities=c_int64,
    tour=address,
)
solve_options = options(
    "solve_options",
    method=text,
    seconds=c_double,
    has_target=c_bool,
    target=c_double,
    seed=c_uint64,
    replicas=c_int64,
    sweeps=c_int64,
    solutions=c_int64,
    threads=c_int,
    start=address,
    progress=address,
    context=address,
    trotters=c_int64,
    keep_samples=c_bool,
    temperature=c_double,
    transverse_field=c_double,
    has_alpha=c_bool,
    has_beta=c_bool,
    **dict.fromkeys(("alpha", "beta", "rho"), c_double),
    ants=c_int64,
    candidates=c_int64,
    no_local_search=c_bool,
    stagnation=c_int64,
    start_tour=address,
)
solve_report = struct(
    "solve_report",
    count=c_size_t,
    results=list_of(result),
    method=text,
    seed=c_uint64,
    seconds=c_double,
    seconds_to_best=c_double,
    end=c_int,
    optimal=c_bool,
    replicas=c_int64,
    sweeps=c_int64,
    layout=c_int,
    dtype=c_int,
    rounded=c_bool,
    device=c_int,
    trotters=c_int64,
    sample_count=c_int64,
    samples=octets,
    cities=c_int64,
    tour=address,
    ants=c_int64,
    candidates=c_int64,
    **dict.fromkeys(("alpha", "beta", "rho"), c_double),
    local_search=c_bool,
)

points = options(
    "points",
    count=c_int64,
    dimensions=c_int64,
    values=address,
    columns=POINTER(text),
    rows=POINTER(text),
)
cluster_options = options(
    "cluster_options",
    sigma=c_double,
    components=c_int64,
    pca=c_bool,
    basis=c_int64,
    frames=c_int64,
    time_step=c_double,
    mass=c_double,
    tracks=c_int64,
    threads=c_int,
    listener=POINTER(listener),
)
cluster_stage = struct("cluster_stage", name=text, seconds=c_double)
cluster_report = struct(
    "cluster_report",
    count=c_int64,
    dimensions=c_int64,
    components=c_int64,
    sigma=c_double,
    time_step=c_double,
    mass=c_double,
    clusters=c_int64,
    labels=POINTER(c_int64),
    sizes=POINTER(c_int64),
    centers=POINTER(c_double),
    ends=POINTER(c_double),
    duplicates=c_int64,
    basis=c_int64,
    states=c_int64,
    frames=c_int64,
    settled=c_bool,
    tracks=c_int64,
    tracked=POINTER(c_int64),
    trajectories=POINTER(c_double),
    device=c_int,
    peak_bytes=c_int64,
    seconds=c_double,
    product_seconds=c_double,
    eigen_seconds=c_double,
    stage_count=c_size_t,
    stages=list_of(cluster_stage),
)
cluster_files = options(
    "cluster_files", labels=text, trajectories=text, plot=text, listener=POINTER(listener)
)

python_array = struct(
    "python_array",
    address=address,
    device=c_int,
    rank=c_int,
    shape=extents,
    strides=extents,
    real=c_bool,
    bits=c_uint8,
    read_only=c_bool,
    copied=c_bool,
)
python_audience = struct(
    "python_audience", progress=ctypes.py_object, note=ctypes.py_object, next_glance=c_double
)
