// An iterator is its `tile.iterator`, known at compile time, and the number of
// times that it has advanced.
//
// 1. Trace every iterator value back to its `tile.iterator`.
// 2. Retype those values as that number, and rewrite their users.
// 3. Turn `tile.fold` and `tile.for` into `scf.for` over step numbers.
//
// A paged window becomes two gathers: of its rows' pages, and of the rows.
// Arithmetic on scalar indices becomes `arith`, which IndexFacts understands.

#include "Transforms/IndexBuilder.h"
#include "Transforms/KernelQueries.h"
#include "Transforms/Pages.h"
#include "Transforms/Passes.h"
#include "Transforms/Simplify.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::tile {
#define GEN_PASS_DEF_LOWERITERATORSPASS
#include "Transforms/Passes.h.inc"
} // namespace mlir::tile

using namespace mlir;
using namespace mlir::tile;

namespace {

/// An iterator's start, and what its type said before it was retyped.
struct Root {
  /// One of these is null.
  IteratorOp op;
  PagedIteratorOp paged;
  int64_t defaultStep = 1;
  size_t windowRank = 0;

  Operation *getOperation() const {
    return op ? static_cast<Operation *>(op) : paged;
  }
  TypedValue<ViewType> getView() { return op ? op.getView() : paged.getView(); }
  Value getPosition(IndexBuilder &b, Value advances) const {
    return b.add(PagedRange(b, paged).begin, b.mul(advances, defaultStep));
  }

  Value getStep(IndexBuilder &b) {
    return op.getStep() ? Value(op.getStep()) : b.index(defaultStep);
  }

  SmallVector<Value> getOrigin(IndexBuilder &b, Value advances) {
    SmallVector<Value> origin(op.getOrigin());
    if (std::optional<uint64_t> axis = op.getAxis())
      origin[*axis] = b.add(origin[*axis], b.mul(advances, getStep(b)));
    return origin;
  }

  Value countSteps(IndexBuilder &b, Value advances);
};

class IteratorLowering {
public:
  LogicalResult run(KernelOp kernel);

private:
  LogicalResult trace(Operation *op);
  LogicalResult link(ValueRange sources, ValueRange targets, Operation *op);
  void rewrite(Operation *op);

  DenseMap<Value, Root> roots;
};

} // namespace

/// `ceil(distance / step)`, or 0 unless both are positive.
static Value countPositiveSteps(IndexBuilder &b, Value distance, Value step) {
  Value count = b.ceilDiv(b.max(distance, 0), b.max(step, 1));
  return b.select(b.greater(step, 0), count, b.index(0));
}

Value Root::countSteps(IndexBuilder &b, Value advances) {
  if (paged)
    return countPositiveSteps(
        b, b.sub(PagedRange(b, paged).end, getPosition(b, advances)),
        b.index(defaultStep));
  std::optional<uint64_t> axis = op.getAxis();
  if (!axis)
    return b.index(1);
  Value length =
      b.createOrFold<SizeOp>(op.getView().getType().getDims()[*axis]);
  if (op.getEnd() && *axis == op.getOrigin().size() - windowRank)
    length = b.min(length, b.max(op.getEnd(), 0));
  return countPositiveSteps(b, b.sub(length, getOrigin(b, advances)[*axis]),
                            getStep(b));
}

LogicalResult IteratorLowering::link(ValueRange sources, ValueRange targets,
                                     Operation *op) {
  for (auto [source, target] : llvm::zip(sources, targets)) {
    if (!isa<IteratorType>(source.getType()))
      continue;
    Root root = roots.lookup(source);
    if (roots.try_emplace(target, root).first->second.getOperation() !=
        root.getOperation())
      return emitError(op->getLoc(),
                       "expected an iterator that comes from the same "
                       "tile.iterator on every path");
  }
  return success();
}

LogicalResult IteratorLowering::trace(Operation *op) {
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](IteratorOp iterator) {
        Indices window = iterator.getType().getShape();
        window.insert(window.begin(),
                      iterator.getOrigin().size() - window.size(), 1);
        roots[iterator] = {iterator,
                           {},
                           window[iterator.getAxis().value_or(0)],
                           iterator.getType().getDims().size()};
        return success();
      })
      .Case([&](PagedIteratorOp iterator) {
        roots[iterator] = {{}, iterator, iterator.getType().getShape()[0]};
        return success();
      })
      .Case([&](PositionsOp positions) -> LogicalResult {
        if (!roots.lookup(positions.getIterator()).paged)
          return emitError(op->getLoc(), "expected a paged iterator");
        return success();
      })
      .Case([&](AdvanceOp) {
        return link(op->getOperands(), op->getResults(), op);
      })
      .Case([&](FoldOp fold) {
        return link(fold.getIterators(), fold.getBody().getArguments(), op);
      })
      .Case([&](ForOp loop) {
        (void)link(loop.getInits(), loop.getResults(), op);
        return link(loop.getInits(), loop.getBody().getArguments().drop_front(),
                    op);
      })
      .Case<YieldOp, scf::YieldOp>([&](auto) {
        return link(op->getOperands(), op->getParentOp()->getResults(), op);
      })
      .Default(success());
}

/// Moves the body of `old` into a loop over steps. `getLeading` gives the
/// values of the arguments that are not carried.
static void
replaceLoop(IndexBuilder &b, Operation *old, Value first, Value last,
            ValueRange inits,
            function_ref<SmallVector<Value>(Value step)> getLeading) {
  auto loop =
      scf::ForOp::create(b, first, last, b.index(1), inits,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  b.setInsertionPointToStart(loop.getBody());
  SmallVector<Value> arguments = getLeading(loop.getInductionVar());
  llvm::append_range(arguments, loop.getRegionIterArgs());
  Block &body = old->getRegion(0).front();
  Operation *yield = body.getTerminator();
  IRRewriter rewriter(b);
  rewriter.mergeBlocks(&body, loop.getBody(), arguments);
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<scf::YieldOp>(yield, yield->getOperands());
  old->replaceAllUsesWith(loop);
}

static Value lowerIndexArithmetic(IndexBuilder &b, Operation *op) {
  if (!isa<AddOp, SubOp, MulOp, MinOp, MaxOp>(op) ||
      !op->getResult(0).getType().isIndex() || isa<SweepOp>(op->getParentOp()))
    return {};
  Value left = op->getOperand(0);
  Value right = op->getOperand(1);
  return llvm::TypeSwitch<Operation *, Value>(op)
      .Case([&](AddOp) { return b.add(left, right); })
      .Case([&](SubOp) { return b.sub(left, right); })
      .Case([&](MulOp) { return b.mul(left, right); })
      .Case([&](MinOp) { return b.min(left, right); })
      .Default([&](Operation *) { return b.max(left, right); });
}

LogicalResult IteratorLowering::run(KernelOp kernel) {
  if (kernel
          .walk<WalkOrder::PreOrder>(
              [&](Operation *op) { return WalkResult(trace(op)); })
          .wasInterrupted())
    return failure();
  for (Value iterator : llvm::make_first_range(roots))
    iterator.setType(IndexType::get(kernel.getContext()));

  // Users go before what they use, so each still finds its operand's root.
  SmallVector<Operation *> ops;
  kernel.walk<WalkOrder::PreOrder>([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : llvm::reverse(ops))
    rewrite(op);
  simplify(kernel);
  if (ForTilesOp work = getWorkLoop(kernel);
      !work.getOps<RowExtentOp>().empty())
    work.setPersistent(true);
  return success();
}

void IteratorLowering::rewrite(Operation *op) {
  IndexBuilder b(op);
  auto getRoot = [&] { return roots.lookup(op->getOperand(0)); };
  if (auto fold = dyn_cast<FoldOp>(op)) {
    ValueRange range = fold.getRange();
    replaceLoop(
        b, op, range.empty() ? b.index(0) : range[0],
        range.empty() ? getRoot().countSteps(b, op->getOperand(0)) : range[1],
        fold.getInits(), [&](Value step) {
          return llvm::map_to_vector(fold.getIterators(), [&](Value advances) {
            return b.add(advances, step);
          });
        });
    return op->erase();
  }
  if (auto loop = dyn_cast<ForOp>(op)) {
    Value from = loop.getFrom();
    Value step = loop.getStep();
    Value isDown = b.less(step, 0);
    Value count = countPositiveSteps(
        b,
        b.select(isDown, b.sub(from, loop.getTo()), b.sub(loop.getTo(), from)),
        b.select(isDown, b.sub(b.index(0), step), step));
    replaceLoop(b, op, b.index(0), count, loop.getInits(), [&](Value number) {
      return SmallVector<Value>{b.add(from, b.mul(number, step))};
    });
    return op->erase();
  }

  Value replacement =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case<IteratorOp, PagedIteratorOp>([&](auto) { return b.index(0); })
          .Case([&](PositionsOp positions) {
            Root root = getRoot();
            return emitPositions(b, root.paged,
                                 root.getPosition(b, op->getOperand(0)),
                                 positions.getType());
          })
          .Case([&](AdvanceOp) { return b.add(op->getOperand(0), 1); })
          .Case([&](StepCountOp) {
            return getRoot().countSteps(b, op->getOperand(0));
          })
          .Case([&](LineSizeOp) {
            return b.index(
                getRoot().getView().getType().getOperandClass().lineSize);
          })
          .Case([&](LoadWindowOp load) -> Value {
            Root root = getRoot();
            Value advances = op->getOperand(0);
            bool isAhead = isa<FoldOp>(op->getParentOp()) &&
                           isa<BlockArgument>(advances) &&
                           advances.getParentBlock() == op->getBlock() &&
                           !isWritten(root.getView());
            if (root.paged)
              return emitPagedLoad(
                  b, root.paged, root.getPosition(b, advances), load.getType(),
                  isAhead && !isWritten(root.paged.getTable()));
            return LoadOp::create(b, load.getType(), root.op.getView(),
                                  root.getOrigin(b, advances),
                                  root.op.getFill(), root.op.getEnd(),
                                  root.op.getUnchecked(), isAhead);
          })
          .Default([&](Operation *) { return lowerIndexArithmetic(b, op); });
  if (!replacement)
    return;
  op->getResult(0).replaceAllUsesWith(replacement);
  op->erase();
}

namespace {

struct LowerIteratorsPass
    : tile::impl::LowerIteratorsPassBase<LowerIteratorsPass> {
  void runOnOperation() override {
    if (failed(verifyPlanned(getOperation())) ||
        failed(IteratorLowering().run(getOperation())))
      signalPassFailure();
  }
};

} // namespace
