"""The trainer's SIMD code: two context words against a few tree nodes, held in registers.

The Python loops here run while compiling, so each tile height becomes straight-line code. The
vectors' width, and how many sums are kept at once, follow the CPU that Numba compiles for.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features

_CHOSEN = vars(config)["CPU_FEATURES"]
_FEATURES = get_host_cpu_features() if _CHOSEN is None else _CHOSEN
_LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
_REGISTERS = 32 if "+avx512f" in _FEATURES or "+neon" in _FEATURES else 16

LINE = 16
"""Floats in a cache line. Rows are padded to whole lines."""
SPAN = 8
"""The most nodes in a tile, and the floats that hold one word's products with them."""

# A tile is a row of numbers: the two words' rows, two rows to fetch into the cache meanwhile, the
# first slot and the number of its nodes, and the first slot of each word's turns.
FIELDS = 8
FIRST, SECOND, NEXT, NEXT_TOO, NODES, N_NODES, FIRST_TURNS, SECOND_TURNS = range(FIELDS)

_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_intrinsic: Any = extending.intrinsic  # its annotations count the typing context as an argument


class _Emitter:
    """Writes LLVM's vector instructions for one call of an intrinsic."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.builder = builder
        self.arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.intp)
            for kind, value in zip(signature.args, values, strict=True)
        ]

    def at(self, pointer: Any, *offsets: Any) -> Any:
        for offset in offsets:
            index = _INT(offset) if isinstance(offset, int) else offset
            pointer = self.builder.gep(pointer, [index], inbounds=True)
        return pointer

    def load(self, pointer: Any, lanes: int = _LANES) -> Any:
        vectors = self.builder.bitcast(pointer, ir.VectorType(_FLOAT, lanes).as_pointer())
        return self.builder.load(vectors, align=4)

    def store(self, vector: Any, pointer: Any) -> None:
        self.builder.store(vector, self.builder.bitcast(pointer, vector.type.as_pointer()), align=4)

    def shuffle(self, left: Any, right: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(left, right, ir.VectorType(_INT, len(lanes))(lanes))

    def splat(self, pointer: Any) -> Any:
        single = self.load(pointer, 1)
        return self.shuffle(single, single, [0] * _LANES)

    def call(self, name: str, returns: Any, *values: Any) -> Any:
        kind = ir.FunctionType(returns, [value.type for value in values])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, values)

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.call(f"llvm.fmuladd.v{left.type.count}f32", left.type, left, right, addend)

    def prefetch(self, pointer: Any) -> None:
        read, nearest_cache, data = _INT(0), _INT(3), _INT(1)
        self.call("llvm.prefetch.p0", ir.VoidType(), pointer, read, nearest_cache, data)

    def totals(self, vectors: list[Any]) -> Any:
        """SPAN lanes, of which lane i is the sum of `vectors[i]`."""
        sums = dict(enumerate(vectors))
        for stride in (2, 1, 4):  # in rising order LLVM would pick x86's slow horizontal add
            sums = {
                lane: self._transposed_sum(left, sums.get(lane | stride, left), stride)
                for lane, left in sums.items()
                if not lane & stride
            }
        if _LANES <= SPAN:
            return sums[0]
        halves = [self.shuffle(sums[0], sums[0], list(range(i, i + SPAN))) for i in (0, SPAN)]
        return self.builder.fadd(*halves)

    def _transposed_sum(self, left: Any, right: Any, stride: int) -> Any:
        """Add lanes `stride` apart, and interleave the two vectors' sums."""
        if stride == _LANES:  # the lanes are already summed, and only need joining
            return self.shuffle(left, right, list(range(2 * _LANES)))
        own = [lane + _LANES * bool(lane & stride) for lane in range(_LANES)]
        other = [lane ^ stride for lane in own]
        return self.builder.fadd(self.shuffle(left, right, own), self.shuffle(left, right, other))

    def sigmoid(self, x: Any) -> Any:
        """1/2 + tanh(x/2)/2 by a Padé approximant, good to 1e-4."""
        builder, constant = self.builder, x.type
        for comparison, bound in (("<", constant(9.9)), (">", constant(-9.9))):
            x = builder.select(builder.fcmp_ordered(comparison, x, bound), x, bound)
        square = builder.fmul(x, x)
        top, bottom = constant(1 / 4), constant(28.0)
        for upper, lower in ((378, 12600), (69300, 997920), (2162160, 8648640)):
            top = self.multiply_add(top, square, constant(float(upper)))
            bottom = self.multiply_add(bottom, square, constant(float(lower)))
        return self.multiply_add(x, builder.fdiv(top, bottom), constant(0.5))


class _Tile(_Emitter):
    """An intrinsic whose arguments are those of `tile_products`."""

    def __init__(self, *call: Any) -> None:
        super().__init__(*call)
        self._weights, self._nodes, tiles, floats, tile = self.arguments
        self._width = self.builder.extract_value(self._weights.shape, 1)
        fields = self.at(tiles.data, self.builder.mul(tile, tile.type(FIELDS)))
        numbers = [self._number(self.at(fields, field)) for field in range(FIELDS)]
        self._first_node, self._height = numbers[NODES], numbers[N_NODES]
        self.words = [self._row(numbers[FIRST]), self._row(numbers[SECOND])]
        self.upcoming = [self._row(numbers[NEXT]), self._row(numbers[NEXT_TOO])]
        self.floats = self.at(floats.data, self.builder.mul(tile, tile.type(2 * SPAN)))

    def _number(self, pointer: Any) -> Any:
        return self.builder.zext(self.builder.load(pointer), self._width.type)

    def _row(self, number: Any) -> Any:
        return self.at(self._weights.data, self.builder.mul(number, self._width))

    @contextmanager
    def each_line(self) -> Iterator[Any]:
        index = self._width.type
        with cgutils.for_range_slice(self.builder, index(0), self._width, index(LINE)) as (line, _):
            yield line

    def for_its_height(self, emit: Callable[["_Tile", list[Any]], None]) -> None:
        """Emit a body for every height, given its nodes' rows, and jump to the right one."""
        builder = self.builder
        end = builder.append_basic_block()
        switch = builder.switch(self._height, end)
        for height in range(1, SPAN + 1):
            switch.add_case(height, body := builder.append_basic_block())
            builder.position_at_end(body)
            places = [self.at(self._nodes.data, self._first_node, node) for node in range(height)]
            emit(self, [self._row(self._number(place)) for place in places])
            builder.branch(end)
        builder.position_at_end(end)


def _products(tile: _Tile, nodes: list[Any]) -> None:
    # A pass takes a register for each of its sums, and three for the values.
    passes = -(-len(nodes) // ((_REGISTERS - 3) // 2))
    size = -(-len(nodes) // passes)
    sums = [_lane_products(tile, nodes[at : at + size]) for at in range(0, len(nodes), size)]
    for word in (0, 1):
        products = [product for part in sums for product in part[word]]
        tile.store(tile.totals(products), tile.at(tile.floats, word * SPAN))


def _lane_products(tile: _Tile, nodes: list[Any]) -> list[list[Any]]:
    builder = tile.builder
    # Low tiles alternate between two sums, or each addition would wait for the last.
    banks = 2 if len(nodes) <= 3 and _LANES < LINE else 1
    zero = ir.VectorType(_FLOAT, _LANES)(None)
    sums = [
        [[cgutils.alloca_once_value(builder, zero) for _ in range(banks)] for _ in nodes]
        for _ in tile.words
    ]
    with tile.each_line() as line:
        for part, lane in enumerate(range(0, LINE, _LANES)):
            words = [tile.load(tile.at(row, line, lane)) for row in tile.words]
            for node, row in enumerate(nodes):
                values = tile.load(tile.at(row, line, lane))
                for word in (0, 1):
                    total = sums[word][node][part % banks]
                    added = tile.multiply_add(words[word], values, builder.load(total))
                    builder.store(added, total)
    return [[reduce(builder.fadd, map(builder.load, banked)) for banked in word] for word in sums]


def _update(tile: _Tile, nodes: list[Any]) -> None:
    steps = [
        [tile.splat(tile.at(tile.floats, word * SPAN + node)) for word in (0, 1)]
        for node in range(len(nodes))
    ]
    with tile.each_line() as line:
        for row in tile.upcoming:
            tile.prefetch(tile.at(row, line))
        for lane in range(0, LINE, _LANES):
            new = old = [tile.load(tile.at(row, line, lane)) for row in tile.words]
            for row, step in zip(nodes, steps, strict=True):
                values = tile.load(tile.at(row, line, lane))
                new = [tile.multiply_add(step[word], values, new[word]) for word in (0, 1)]
                for word in (0, 1):
                    values = tile.multiply_add(step[word], old[word], values)
                tile.store(values, tile.at(row, line, lane))
            for word in (1, 0):
                tile.store(new[word], tile.at(tile.words[word], line, lane))


@_intrinsic
def tile_products(_: Any, weights: Any, nodes: Any, tiles: Any, floats: Any, tile: Any) -> Any:
    """floats[tile] = words @ nodes.T"""
    signature = types.void(weights, nodes, tiles, floats, tile)
    return signature, lambda *call: _Tile(*call).for_its_height(_products)


@_intrinsic
def tile_update(_: Any, weights: Any, nodes: Any, tiles: Any, floats: Any, tile: Any) -> Any:
    """words += floats[tile] @ nodes and nodes += floats[tile].T @ words, from the old values.

    If the two words are one row, it keeps the first word's update.
    """
    signature = types.void(weights, nodes, tiles, floats, tile)
    return signature, lambda *call: _Tile(*call).for_its_height(_update)


@_intrinsic
def to_gradients(_: Any, floats: Any, place: Any, turns: Any, slot: Any) -> Any:
    """Replace the SPAN products from `place` by rights - (lefts + rights) * sigmoid(product).

    Lefts and rights are `turns[:, slot:]`.
    """

    def generate(*call: Any) -> None:
        emit = _Emitter(*call)
        builder, (floats, place, turns, slot) = emit.builder, emit.arguments
        lefts = emit.load(emit.at(turns.data, slot), SPAN)
        rights = emit.load(emit.at(turns.data, slot, builder.extract_value(turns.shape, 1)), SPAN)
        chances = emit.sigmoid(emit.load(emit.at(floats.data, place), SPAN))
        visits = builder.fneg(builder.fadd(lefts, rights))
        emit.store(emit.multiply_add(visits, chances, rights), emit.at(floats.data, place))

    return types.void(floats, place, turns, slot), generate


@_intrinsic
def floats_at(_: Any, address: Any) -> Any:
    """A pointer, for kernels that read any number of arrays."""
    signature = types.CPointer(types.float32)(address)
    return signature, lambda _, builder, __, values: builder.inttoptr(*values, _FLOAT.as_pointer())
