// Control flow, iterators and memory.

#include "Interpreter/Interpreter.h"

#include "Interpreter/Tiles.h"
#include "Layout/MixedRadix.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::tile;
using tilejit::View;

namespace {

/// Where a load or an iterator stands.
struct Window {
  Value view;
  Indices origin;
  Scalar fill;
  bool isChecked = true;
  std::optional<uint64_t> axis;
  int64_t step = 0;
  /// Null unless it is paged. `axis` is then that of the position.
  Value table;
  Indices entry;
  int64_t end = 0;
  /// Where `until` ends the view, and along which axis.
  int64_t rowEnd = INT64_MAX;
  size_t rowAxis = 0;
};

/// A tile, a scalar or an iterator.
struct Datum {
  Elements elements;
  Window window;
};
using Data = SmallVector<Datum, 2>;

class Interpreter {
public:
  explicit Interpreter(const Invocation &invocation) : invocation(invocation) {}
  LogicalResult run(KernelOp kernel);

private:
  const Datum &get(Value value) { return values.find(value)->second; }
  Data getAll(ValueRange list) {
    return llvm::map_to_vector<2>(list,
                                  [&](Value value) { return get(value); });
  }
  void setAll(ValueRange list, Data data) {
    for (auto [value, datum] : llvm::zip(list, data))
      values[value] = std::move(datum);
  }
  Scalar getScalar(Value value) {
    return value ? get(value).elements[0] : Scalar();
  }
  int64_t getIndex(Value value) { return getScalar(value).integer; }
  Indices getIndices(ValueRange list) {
    Indices indices;
    for (Value index : list)
      indices.push_back(getIndex(index));
    return indices;
  }
  int64_t getLength(Attribute length) const;
  const View &getView(Value view) const {
    return invocation.views[cast<BlockArgument>(view).getArgNumber()];
  }
  Window getWindow(auto op, Type type, Value fill);

  /// Gives what the block yields.
  FailureOr<Data> runBlock(Block &block, Data arguments);
  FailureOr<Data> execute(Operation *op);
  FailureOr<Data> execute(ForTilesOp op);
  FailureOr<Data> execute(FoldOp op);
  FailureOr<Data> execute(ForOp op);
  FailureOr<Data> execute(scf::IfOp op);
  FailureOr<Data> execute(SweepOp op);
  Datum start(IteratorOp op);
  Datum start(PagedIteratorOp op);
  Data loadPaged(const Window &window, const Indices &shape);
  int64_t countSteps(const Window &window) const;
  /// Loads, or stores `stored` if it is given.
  FailureOr<Data> access(Operation *op, const Window &window, Type type,
                         const Elements *stored = nullptr);
  Data accessScattered(Operation *op, Value view, ValueRange coordinates,
                       Value tile, Value fill = {});

  const Invocation &invocation;
  DenseMap<Value, Datum> values;
};

} // namespace

static Datum makeIndex(int64_t value) { return {{{value}}}; }

static int64_t addWrapping(int64_t left, int64_t right) {
  return static_cast<int64_t>(static_cast<uint64_t>(left) + right);
}

static Window advance(Window window, uint64_t steps) {
  if (window.axis) {
    int64_t &place = window.origin[*window.axis];
    place = addWrapping(place, static_cast<int64_t>(steps * window.step));
  }
  return window;
}

/// The element's offset, unless it lies outside.
static std::optional<int64_t> locate(const View &view, const Indices &at) {
  int64_t offset = 0;
  for (auto [axis, coordinate] : llvm::enumerate(at)) {
    if (coordinate < 0 || coordinate >= view.shape[axis])
      return std::nullopt;
    offset += coordinate * view.strides[axis];
  }
  return offset;
}

int64_t Interpreter::getLength(Attribute length) const {
  auto size = dyn_cast<ParameterAttr>(length);
  return size ? invocation.sizes.lookup(size.getName())
              : cast<IntegerAttr>(length).getInt();
}

Window Interpreter::getWindow(auto op, Type type, Value fill) {
  Window window{op.getView(), getIndices(op.getOrigin()), getScalar(fill),
                !op.getUnchecked()};
  if (op.getEnd()) {
    window.rowEnd = getIndex(op.getEnd());
    window.rowAxis = window.origin.size() - getDims(type).size();
  }
  return window;
}

Datum Interpreter::start(IteratorOp op) {
  Window window = getWindow(op, op.getType(), op.getFill());
  window.axis = op.getAxis();
  Indices shape = op.getType().getShape();
  shape.insert(shape.begin(), window.origin.size() - shape.size(), 1);
  window.step =
      op.getStep() ? getIndex(op.getStep()) : shape[window.axis.value_or(0)];
  return {{}, window};
}

Datum Interpreter::start(PagedIteratorOp op) {
  auto hold = [&](Value position) {
    return std::clamp<int64_t>(getIndex(position), 0, op.kPositionLimit);
  };
  Window window{.view = op.getView(),
                .origin = getIndices(op.getOrigin()),
                .axis = op.getOrigin().size() - 2,
                .step = op.getType().getShape()[0],
                .table = op.getTable(),
                .entry = getIndices(op.getEntry()),
                .end = hold(op.getEnd())};
  window.origin[op.getOrigin().size() - 2] = hold(op.getBegin());
  return {{}, window};
}

/// Of a paged window's row; -1 past the end.
static int64_t getPosition(const Window &window, int64_t row) {
  int64_t position = window.origin[window.origin.size() - 2] + row;
  return position < window.end ? position : -1;
}

Data Interpreter::loadPaged(const Window &window, const Indices &shape) {
  const View &pool = getView(window.view);
  const View &table = getView(window.table);
  int64_t pageRows = pool.shape[pool.rank - 2];
  Elements loaded(tilejit::product(shape));
  forEachElement(shape, [&](const Indices &within, size_t index) {
    int64_t position = getPosition(window, within[0]);
    if (position < 0 || pageRows == 0)
      return;
    Indices entry = window.entry;
    entry.back() = addWrapping(entry.back(), position / pageRows);
    std::optional<int64_t> listed = locate(table, entry);
    if (!listed)
      return;
    Indices at(window.origin.begin(), window.origin.end() - 2);
    at.insert(at.end(), {Scalar::load(table.type, table.data, *listed).integer,
                         position % pageRows,
                         addWrapping(window.origin.back(), within[1])});
    if (std::optional<int64_t> offset = locate(pool, at))
      loaded[index] = Scalar::load(pool.type, pool.data, *offset);
  });
  return {{std::move(loaded)}};
}

/// The number of steps from `from` that stay short of `to`.
static uint64_t countUpTo(int64_t from, int64_t to, uint64_t step) {
  return from >= to ? 0
                    : llvm::divideCeil(static_cast<uint64_t>(to) - from, step);
}

int64_t Interpreter::countSteps(const Window &window) const {
  if (!window.axis || window.step <= 0)
    return window.axis ? 0 : 1;
  int64_t end =
      window.table ? window.end : getView(window.view).shape[*window.axis];
  if (window.axis == window.rowAxis)
    end = std::min(end, window.rowEnd);
  return static_cast<int64_t>(
      countUpTo(window.origin[*window.axis], end, window.step));
}

FailureOr<Data> Interpreter::access(Operation *op, const Window &window,
                                    Type type, const Elements *stored) {
  const View &view = getView(window.view);
  Indices shape = getShape(type);
  shape.insert(shape.begin(), window.origin.size() - shape.size(), 1);
  Elements loaded;
  std::optional<Indices> stray;
  Indices at(shape.size());
  forEachElement(shape, [&](const Indices &within, size_t index) {
    for (auto [coordinate, first, more] : llvm::zip(at, window.origin, within))
      coordinate = addWrapping(first, more);
    std::optional<int64_t> offset =
        at[window.rowAxis] < window.rowEnd ? locate(view, at) : std::nullopt;
    if (!offset && !window.isChecked && !stray)
      stray = at;
    if (!stored)
      loaded.push_back(offset ? Scalar::load(view.type, view.data, *offset)
                              : window.fill);
    else if (offset)
      (*stored)[index].store(view.type, view.data, *offset);
  });
  if (!stray)
    return Data{{std::move(loaded)}};
  return emitError(op->getLoc())
         << "this unchecked " << (stored ? "store" : "load")
         << " reaches element [" << *stray << "] of '"
         << op->getParentOfType<KernelOp>().getArgumentName(
                cast<BlockArgument>(window.view).getArgNumber())
         << "', whose shape is [" << ArrayRef(view.shape).take_front(view.rank)
         << "]";
}

/// A gather, scatter or atomic, of which `tile` is the result or the value.
Data Interpreter::accessScattered(Operation *op, Value viewValue,
                                  ValueRange coordinates, Value tile,
                                  Value fill) {
  const View &view = getView(viewValue);
  Elements found(tilejit::product(getShape(tile.getType())), getScalar(fill));
  for (auto [index, old] : llvm::enumerate(found)) {
    Indices at;
    for (Value list : coordinates)
      at.push_back(get(list)
                       .elements[isa<TileType>(list.getType()) ? index : 0]
                       .integer);
    std::optional<int64_t> offset = locate(view, at);
    if (!offset)
      continue;
    if (!isa<ScatterOp>(op))
      old = Scalar::load(view.type, view.data, *offset);
    if (isa<GatherOp>(op))
      continue;
    Scalar value = get(tile).elements[index];
    if (auto atomic = dyn_cast<AtomicOp>(op))
      value = evaluate(atomic.getKind(), getElementType(tile.getType()),
                       {old, value});
    value.store(view.type, view.data, *offset);
  }
  return {{std::move(found)}};
}

FailureOr<Data> Interpreter::runBlock(Block &block, Data arguments) {
  setAll(block.getArguments(), std::move(arguments));
  for (Operation &op : block) {
    if (op.hasTrait<OpTrait::IsTerminator>())
      return getAll(op.getOperands());
    if (auto extent = dyn_cast<RowExtentOp>(op);
        extent &&
        getIndex(block.getArguments().back()) /
                getLengths(cast<ForTilesOp>(block.getParentOp()).getSteps())
                    .back() >=
            getIndex(extent.getCount()))
      break;
    if (isa<SweepIndexOp, RowExtentOp>(op))
      continue;
    FailureOr<Data> results = execute(&op);
    if (failed(results))
      return failure();
    setAll(op.getResults(), std::move(*results));
  }
  return Data();
}

FailureOr<Data> Interpreter::execute(ForTilesOp op) {
  Indices steps = getLengths(op.getSteps());
  Indices counts;
  for (auto [extent, step] : llvm::zip(op.getExtents(), steps))
    counts.push_back(tilejit::ceilDiv(getLength(extent), step));
  for (int64_t number = 0; number < tilejit::product(counts); ++number) {
    Data origin;
    for (auto [place, step] :
         llvm::zip(tilejit::delinearize(number, counts), steps))
      origin.push_back(makeIndex(place * step));
    if (failed(runBlock(op.getBlock(), std::move(origin))))
      return failure();
  }
  return Data();
}

FailureOr<Data> Interpreter::execute(FoldOp op) {
  Data iterators = getAll(op.getIterators());
  FailureOr<Data> carried = getAll(op.getInits());
  ValueRange range = op.getRange();
  int64_t first = range.empty() ? 0 : getIndex(range[0]);
  int64_t last =
      range.empty() ? countSteps(iterators[0].window) : getIndex(range[1]);
  for (int64_t step = first; step < last && succeeded(carried); ++step) {
    Data arguments = iterators;
    for (Datum &iterator : arguments)
      iterator.window = advance(iterator.window, step);
    llvm::append_range(arguments, std::move(*carried));
    carried = runBlock(op.getBlock(), std::move(arguments));
  }
  return carried;
}

FailureOr<Data> Interpreter::execute(ForOp op) {
  int64_t index = getIndex(op.getFrom());
  int64_t end = getIndex(op.getTo());
  int64_t step = getIndex(op.getStep());
  uint64_t count = step == 0 ? 0
                   : step > 0
                       ? countUpTo(index, end, step)
                       : countUpTo(end, index, -static_cast<uint64_t>(step));
  FailureOr<Data> carried = getAll(op.getInits());
  for (; count > 0 && succeeded(carried);
       --count, index = addWrapping(index, step)) {
    carried->insert(carried->begin(), makeIndex(index));
    carried = runBlock(op.getBlock(), std::move(*carried));
  }
  return carried;
}

FailureOr<Data> Interpreter::execute(scf::IfOp op) {
  Region &taken = op->getRegion(getIndex(op.getCondition()) != 0 ? 0 : 1);
  return taken.empty() ? Data() : runBlock(taken.front(), {});
}

FailureOr<Data> Interpreter::execute(SweepOp op) {
  const Distribution &layout = op.getType().getDistribution().getValue();
  Block &body = op.getBody().front();
  Indices shape = layout.getShape();
  std::vector<Indices> spans = layout.getSpans();
  Elements result = get(op.getSource()).elements;
  for (int64_t thread = 0; thread < layout.getThreadCount(); ++thread) {
    if (layout.getReplica(thread) != 0)
      continue;
    Indices partition = *layout.getPartitionIndex(thread);
    partition.insert(partition.begin(), 2 - partition.size(), 0);
    Data carried = getAll(op->getOperands().drop_front());
    carried.insert(carried.begin(), Datum());
    for (const std::vector<Indices> &visit : layout.sweep()) {
      int64_t reg = layout.getRegister(layout.getElement(visit));
      Indices at = layout.getCoordinates(thread, reg);
      for (SweepIndexOp index : body.getOps<SweepIndexOp>()) {
        uint64_t axis = index.getAxis();
        SweepIndex kind = index.getKind();
        values[index] =
            makeIndex(kind == SweepIndex::Coordinate  ? at[axis]
                      : kind == SweepIndex::Partition ? partition[axis]
                      : kind == SweepIndex::Register
                          ? reg
                          : tilejit::linearize(visit[axis], spans[axis]));
      }
      Scalar &element = result[tilejit::linearize(at, shape)];
      carried[0].elements = {element};
      // Scalar arithmetic cannot fail.
      carried = *runBlock(body, std::move(carried));
      element = carried[0].elements[0];
    }
  }
  return Data{{std::move(result)}};
}

FailureOr<Data> Interpreter::execute(Operation *op) {
  auto getIterator = [&] { return get(op->getOperand(0)).window; };
  return llvm::TypeSwitch<Operation *, FailureOr<Data>>(op)
      .Case<ForTilesOp, FoldOp, ForOp, scf::IfOp, SweepOp>(
          [&](auto known) { return execute(known); })
      .Case([&](SizeOp size) {
        return Data{makeIndex(getLength(size.getLength()))};
      })
      .Case<IteratorOp, PagedIteratorOp>(
          [&](auto iterator) { return Data{start(iterator)}; })
      .Case([&](PositionsOp positions) -> FailureOr<Data> {
        Window window = getIterator();
        if (!window.table)
          return emitError(op->getLoc(), "expected a paged iterator");
        Elements rows;
        while (std::ssize(rows) < positions.getType().getShape()[0])
          rows.push_back({getPosition(window, std::ssize(rows))});
        return Data{{std::move(rows)}};
      })
      .Case([&](AdvanceOp) { return Data{{{}, advance(getIterator(), 1)}}; })
      .Case([&](StepCountOp) {
        return Data{makeIndex(countSteps(getIterator()))};
      })
      .Case([&](LineSizeOp) {
        auto view = cast<ViewType>(getIterator().view.getType());
        return Data{makeIndex(view.getOperandClass().lineSize)};
      })
      .Case([&](LoadWindowOp load) -> FailureOr<Data> {
        if (getIterator().table)
          return loadPaged(getIterator(), load.getType().getShape());
        return access(op, getIterator(), load.getType());
      })
      .Case([&](LoadOp load) {
        return access(op, getWindow(load, load.getType(), load.getFill()),
                      load.getType());
      })
      .Case([&](StoreOp store) {
        Value value = store.getValue();
        return access(op, getWindow(store, value.getType(), {}),
                      value.getType(), &get(value).elements);
      })
      .Case([&](GatherOp gather) {
        return accessScattered(op, gather.getView(), gather.getCoordinates(),
                               gather, gather.getFill());
      })
      .Case<ScatterOp, AtomicOp>([&](auto write) {
        return accessScattered(op, write.getView(), write.getCoordinates(),
                               write.getValue());
      })
      .Default([&](Operation *) -> FailureOr<Data> {
        auto operands =
            llvm::map_to_vector(op->getOperands(), [&](Value value) {
              return &get(value).elements;
            });
        if (std::optional<Elements> result = computeTile(op, operands))
          return Data{{std::move(*result)}};
        return emitError(op->getLoc(),
                         "the interpreter runs only the tile level");
      });
}

LogicalResult Interpreter::run(KernelOp kernel) {
  return runBlock(kernel.getBlock(),
                  llvm::map_to_vector<2>(invocation.scalars, [](Scalar value) {
                    return Datum{{value}};
                  }));
}

LogicalResult tile::interpret(KernelOp kernel, const Invocation &invocation) {
  return Interpreter(invocation).run(kernel);
}
