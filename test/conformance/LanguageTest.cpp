// Corners of the tile level, against numbers worked out by hand.

#include "HostArray.h"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

using namespace tilejit;
using Numbers = std::vector<double>;

/// 1, 2, 3 and so on.
static HostArray count(DataType type, const Indices &shape,
                       const ArrayLayout &layout = {}) {
  HostArray array(type, shape, layout);
  for (int64_t index = 0; index < array.size(); ++index)
    array.set(index, static_cast<double>(index + 1));
  return array;
}

/// A kernel of one work tile, on `%in: !In` and `%out: !Out`.
static KernelSource once(std::string_view in, std::string_view out,
                         std::string_view body, std::string_view more = "") {
  return {fmt::format("!In = !tile.view<{}>\n!Out = !tile.view<{}>\n"
                      "tile.kernel @once(%in: !In, %out: !Out{}) {{\n"
                      "tile.for_tiles (%c0) over [1] step [1] {{{}}}}}",
                      in, out, more, body)};
}

TEST_P(KernelTest, ALoopCountsDownByARunTimeStep) {
  KernelSource source = once("?xi32", "1xi32", R"(
    %from = tile.constant 88 : index
    %to = tile.constant -1 : index
    %zero = tile.constant 0 : i32
    %sum = tile.for %i = %from to %to step %step init (%acc = %zero : i32) {
      %value = tile.load %in[%i] : !In -> i32
      %next = tile.add %acc, %value : i32
      tile.yield %next : i32
    }
    tile.store %sum, %out[%c0] : i32, !Out)",
                             ", %step: index");
  HostArray in = count(DataType::I32, {100});
  HostArray out(DataType::I32, {1});
  for (auto [step, sum] :
       {std::pair(-8, 540), std::pair(8, 0), std::pair(0, 0)}) {
    ASSERT_TRUE(
        succeeds(runKernel(getDevice(), source, {&in, &out, int64_t{step}})));
    EXPECT_EQ(out.get(0), sum);
  }
}

TEST_P(KernelTest, TheLastWindowOfAnIteratorIsFilled) {
  KernelSource source = once("?x?xf16", "?xf16", R"(
    %fill = tile.constant -7 : f16
    %first = tile.iterator %in[%c0, %c0] along 1 fill %fill : !In -> !tile.iterator<4x32xf16>
    %second = tile.advance %first : !tile.iterator<4x32xf16>
    %third = tile.advance %second : !tile.iterator<4x32xf16>
    %last = tile.advance %third : !tile.iterator<4x32xf16>
    %window = tile.load_window %last : !tile.tile<4x32xf16>
    %part = tile.slice %window [3, 2] : !tile.tile<4x32xf16> to !tile.tile<1x3xf16>
    %row = tile.reshape %part : !tile.tile<1x3xf16> to !tile.tile<3xf16>
    tile.store %row, %out[%c0] : !tile.tile<3xf16>, !Out
    %steps = tile.step_count %second : !tile.iterator<4x32xf16>
    %line = tile.line_size %first : !tile.iterator<4x32xf16>
    %as = tile.convert %steps : index to f16
    %al = tile.convert %line : index to f16
    %c3 = tile.constant 3 : index
    %c4 = tile.constant 4 : index
    tile.store %as, %out[%c3] : f16, !Out
    tile.store %al, %out[%c4] : f16, !Out)");
  HostArray in = count(DataType::F16, {8, 100});
  HostArray out(DataType::F16, {5});
  ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&in, &out})));
  EXPECT_EQ(out.getAll(), (Numbers{399, 400, -7, 3, 4}));
}

TEST_P(KernelTest, RowsOf52BytesAreCopiedExactly) {
  KernelSource source = once("7x13xi32", "7x13xi32", R"(
    %all = tile.load %in[%c0, %c0] unchecked : !In -> !tile.tile<7x13xi32>
    tile.store %all, %out[%c0, %c0] unchecked : !tile.tile<7x13xi32>, !Out)");
  HostArray in = count(DataType::I32, {7, 13});
  HostArray out(DataType::I32, {7, 13});
  ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&in, &out})));
  EXPECT_TRUE(out.equals(in));
}

TEST_P(KernelTest, AWildOriginReadsNothing) {
  KernelSource source = once("?xi32", "?xi32", R"(
    %window = tile.load %in[%at] : !In -> !tile.tile<4xi32>
    tile.store %window, %out[%c0] : !tile.tile<4xi32>, !Out)",
                             ", %at: index");
  HostArray in = count(DataType::I32, {8});
  HostArray out(DataType::I32, {4});
  for (int64_t at : {INT64_MIN, INT64_MIN + 2, INT64_MAX, INT64_MAX - 2,
                     int64_t{1} << 32, -(int64_t{1} << 32), int64_t{-2}}) {
    ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&in, &out, at})));
    EXPECT_EQ(out.getAll(), (at == -2 ? Numbers{0, 0, 1, 2} : Numbers(4)))
        << at;
  }
}

TEST_P(KernelTest, ManyWorkTilesAddAtomically) {
  KernelSource source{R"(
    tile.kernel @count(%out: !tile.view<1xf32>) {
      tile.for_tiles (%x, %y) over [2, 70000] step [1, 1] {
        %first = tile.constant 0 : index
        %one = tile.constant 1 : f32
        %old = tile.atomic add %one, %out[%first : index] : f32, !tile.view<1xf32>
      }
    })"};
  HostArray out = HostArray::of(DataType::F32, {1}, {0});
  ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&out})));
  EXPECT_EQ(out.get(0), 140000);
}

TEST_P(KernelTest, ADistributionIsObeyedAsWritten) {
  // Each element becomes 100 * subgroup + 10 * lane + its turn in the sweep.
  KernelSource source = once("1xi32", "4x16xi32", R"(
    %zeros = tile.constant 0 : !tile.tile<4x16xindex, #tile.dist<"R=[2] H=[[2,2],[2,4,2]] P=[[0.0 1.1],[2.1]] Y=[2.2 1.0 2.0]">>
    %owners = tile.sweep %zeros carry (%c0 : index)
        : !tile.tile<4x16xindex, #tile.dist<"R=[2] H=[[2,2],[2,4,2]] P=[[0.0 1.1],[2.1]] Y=[2.2 1.0 2.0]">>
        -> !tile.tile<4x16xi32, #tile.dist<"R=[2] H=[[2,2],[2,4,2]] P=[[0.0 1.1],[2.1]] Y=[2.2 1.0 2.0]">> {
    ^bb0(%element: index, %turn: index):
      %one = tile.constant 1 : index
      %ten = tile.constant 10 : index
      %subgroup = tile.sweep_index partition 0
      %lane = tile.sweep_index partition 1
      %a = tile.mul %subgroup, %ten : index
      %b = tile.add %a, %lane : index
      %c = tile.mul %b, %ten : index
      %d = tile.add %c, %turn : index
      %result = tile.convert %d : index to i32
      %next = tile.add %turn, %one : index
      tile.yield %result, %next : i32, index
    }
    tile.store %owners, %out[%c0, %c0] : !tile.tile<4x16xi32, #tile.dist<"R=[2] H=[[2,2],[2,4,2]] P=[[0.0 1.1],[2.1]] Y=[2.2 1.0 2.0]">>, !Out)");
  HostArray in(DataType::I32, {1});
  HostArray out(DataType::I32, {4, 16});
  ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&in, &out})));
  Numbers found;
  for (int row : {1, 3})
    for (int column : {4, 5, 12, 13})
      found.push_back(out.get(16 * row + column));
  EXPECT_EQ(found, (Numbers{120, 121, 122, 123, 124, 125, 126, 127}));
}

TEST_P(KernelTest, AUsersReductionOfTwoValuesSplits) {
  KernelSource source{R"(
    !In = !tile.view<M x N x f32>
    !Part = !tile.tile<1x64xf32>
    !Parts = !tile.iterator<1x64xf32>
    // Merges two pairs of a greatest value and a sum of exp(x - greatest).
    func.func @merge(%m: f32, %l: f32, %n: f32, %k: f32) -> (f32, f32) {
      %top = tile.max %m, %n : f32
      %dm = tile.sub %m, %top : f32
      %dn = tile.sub %n, %top : f32
      %em = tile.exp %dm : f32
      %en = tile.exp %dn : f32
      %left = tile.mul %l, %em : f32
      %sum = tile.fma %k, %en, %left : f32
      return %top, %sum : f32, f32
    }
    tile.kernel @log_sum_exp<M: size, N: size>(%in: !In, %out: !tile.view<M x f32>) {
      tile.for_tiles (%row) over [M] step [1] {
        %first = tile.constant 0 : index
        %lowest = tile.constant -1.0e30 : f32
        %zero = tile.constant 0 : f32
        %parts = tile.iterator %in[%row, %first] along 1 fill %lowest : !In -> !Parts
        %top, %sum = tile.fold (%part = %parts : !Parts) init (%m = %lowest : f32, %l = %zero : f32) {
          %window = tile.load_window %part : !Part
          %x = tile.reshape %window : !Part to !tile.tile<64xf32>
          %n = tile.reduce max %x along 0 : !tile.tile<64xf32> to f32
          %ns = tile.splat %n : !tile.tile<64xf32>
          %shifted = tile.sub %x, %ns : !tile.tile<64xf32>
          %powers = tile.exp %shifted : !tile.tile<64xf32>
          %k = tile.reduce add %powers along 0 : !tile.tile<64xf32> to f32
          %next:2 = func.call @merge(%m, %l, %n, %k) : (f32, f32, f32, f32) -> (f32, f32)
          tile.yield %next#0, %next#1 : f32, f32
        } merge (%m, %l, %n, %k) {
          %both:2 = func.call @merge(%m, %l, %n, %k) : (f32, f32, f32, f32) -> (f32, f32)
          tile.yield %both#0, %both#1 : f32, f32
        }
        %log = tile.log %sum : f32
        %result = tile.add %top, %log : f32
        tile.store %result, %out[%row] : f32, !tile.view<M x f32>
      }
    })"};
  HostArray in = count(DataType::F32, {3, 1000});
  for (int splits : {1, 5, 40}) {
    HostArray out(DataType::F32, {3});
    ASSERT_TRUE(succeeds(
        runKernel(getDevice(), source, {&in, &out}, {.splits = splits})));
    for (int row = 0; row < 3; ++row)
      EXPECT_NEAR(out.get(row), 1000 * (row + 1) - std::log1p(-std::exp(-1)),
                  1e-3)
          << splits;
  }
}

TEST_P(DeviceTest, RefusesAKernelBeyondTheDeviceWithBothFigures) {
  HostArray in(DataType::F32, {4, 4});
  HostArray out = in;
  auto run = [&](std::string_view body, const PlanOptions &options) {
    return runKernel(getDevice(), once("?x?xf32", "?x?xf32", body), {&in, &out},
                     options);
  };
  EXPECT_TRUE(
      fails(run(R"(
    %x = tile.load %in[%c0, %c0] : !In -> !tile.tile<31x31xf32>
    tile.store %x, %out[%c0, %c0] : !tile.tile<31x31xf32>, !Out)",
                {.subgroups = 2}),
            ErrorCode::Unsupported,
            {"kernel.mlir:5:", "987 registers", isCuda() ? "255" : "256"}));
  EXPECT_TRUE(
      fails(run(R"(
    %a = tile.load %in[%c0, %c0] : !In -> !tile.tile<64x512xf32>
    %b = tile.load %in[%c0, %c0] : !In -> !tile.tile<512x64xf32>
    %z = tile.constant 0 : !tile.tile<64x64xf32>
    %c = tile.mma %a, %b, %z : !tile.tile<64x512xf32>, !tile.tile<512x64xf32>, !tile.tile<64x64xf32>
    tile.store %c, %out[%c0, %c0] : !tile.tile<64x64xf32>, !Out)",
                {.subgroups = 16}),
            ErrorCode::Unsupported,
            {"278528 bytes",
             std::to_string(getDevice().getDescription().sharedBytes)}));
  KernelSource wide{
      "tile.kernel @wide(%x: i32) { tile.for_tiles (%i, %j) over [100000, "
      "100000] step [1, 1] {} }"};
  EXPECT_TRUE(fails(runKernel(getDevice(), wide, {int64_t{0}}),
                    ErrorCode::Unsupported, {"10000000000", "1073741824"}));
}

TEST(InterpreterTest, ReportsAnUncheckedAccessOutsideItsView) {
  ASSERT_ASSIGN(device, Device::open("reference"));
  HostArray in = count(DataType::I32, {3, 10});
  HostArray out(DataType::I32, {2, 16});
  EXPECT_TRUE(fails(runKernel(device, once("?x?xi32", "?x?xi32", R"(
    %it = tile.iterator %in[%c0, %c0] along 1 unchecked : !In -> !tile.iterator<2x8xi32>
    tile.fold (%at = %it : !tile.iterator<2x8xi32>) {
      %x = tile.load_window %at : !tile.tile<2x8xi32>
      tile.store %x, %out[%c0, %c0] : !tile.tile<2x8xi32>, !Out
    })"),
                              {&in, &out}),
                    ErrorCode::InvalidKernel,
                    {"kernel.mlir:7:", "load", "[0, 10] of 'in'", "[3, 10]"}));
}

TEST_P(KernelTest, SignFlipsSurviveABarrier) {
  HostArray in = count(DataType::F32, {256});
  for (std::string_view flip : {"neg %x", "mul %x, %minus", "mul %minus, %x",
                                "div %x, %minus", "sub %zero, %x"}) {
    std::string body = fmt::format(R"(
    %x = tile.load %in[%c0] : !In -> !tile.tile<256xf32>
    %minus = tile.constant -1 : !tile.tile<256xf32>
    %zero = tile.constant -0.0 : !tile.tile<256xf32>
    %flipped = tile.{} : !tile.tile<256xf32>
    %most = tile.reduce max %x along 0 : !tile.tile<256xf32> to f32
    tile.store %most, %out[%c0] : f32, !Out
    tile.store %flipped, %out[%c0] : !tile.tile<256xf32>, !Out)",
                                   flip);
    HostArray out(DataType::F32, {256});
    ASSERT_TRUE(succeeds(runKernel(getDevice(), once("?xf32", "?xf32", body),
                                   {&in, &out}, {.subgroups = 8})));
    for (int64_t index = 0; index < 256; ++index)
      ASSERT_EQ(out.get(index), -in.get(index)) << flip;
  }
}

TEST_P(KernelTest, InPlaceAScalarIsReadBeforeItIsOverwritten) {
  HostArray data = count(DataType::F32, {1024});
  KernelSource source = once("?xf32", "?xf32", R"(
    %first = tile.load %in[%c0] : !In -> f32
    %x = tile.load %in[%c0] : !In -> !tile.tile<1024xf32>
    %all = tile.splat %first : !tile.tile<1024xf32>
    %y = tile.sub %x, %all : !tile.tile<1024xf32>
    tile.store %y, %out[%c0] : !tile.tile<1024xf32>, !Out)");
  ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&data, &data})));
  for (int64_t index = 0; index < data.size(); ++index)
    ASSERT_EQ(data.get(index), index);
}

TEST_P(KernelTest, InPlaceALoadStaysBeforeTheStoreOverIt) {
  HostArray data = count(DataType::F32, {2047});
  HostArray copy(DataType::F32, {2047});
  KernelSource source = once("?xf32", "?xf32", R"(
    %x = tile.load %in[%c0] : !In -> !tile.tile<2048xf32>
    %most = tile.reduce max %x along 0 : !tile.tile<2048xf32> to f32
    %all = tile.splat %most : !tile.tile<2048xf32>
    %old = tile.load %in[%c0] : !In -> !tile.tile<2048xf32>
    %y = tile.sub %x, %all : !tile.tile<2048xf32>
    tile.store %y, %out[%c0] : !tile.tile<2048xf32>, !Out
    tile.store %old, %copy[%c0] : !tile.tile<2048xf32>, !Out)",
                             ", %copy: !Out");
  ASSERT_TRUE(succeeds(
      runKernel(getDevice(), source, {&data, &data, &copy}, {.subgroups = 1})));
  EXPECT_EQ(copy.getAll(), count(DataType::F32, {2047}).getAll());
}

TEST_P(KernelTest, AMergeThatPrefersItsSecondPartIsNotSplit) {
  KernelSource source = once("?xf32", "1xf32", R"(
    %zero = tile.constant 0 : f32
    %default = tile.constant 5 : f32
    %it = tile.iterator %in[%c0] along 0 : !In -> !tile.iterator<1xf32>
    %last = tile.fold (%at = %it : !tile.iterator<1xf32>) init (%seen = %default : f32) {
      %window = tile.load_window %at : !tile.tile<1xf32>
      %x = tile.reduce add %window along 0 : !tile.tile<1xf32> to f32
      %set = tile.compare ne %x, %zero : f32
      %next = tile.select %set, %x, %seen : f32
      tile.yield %next : f32
    } merge (%p, %q) {
      %set = tile.compare ne %q, %zero : f32
      %next = tile.select %set, %q, %p : f32
      tile.yield %next : f32
    }
    tile.store %last, %out[%c0] : f32, !Out)");
  HostArray in(DataType::F32, {8192});
  for (int64_t index = 0; index < in.size(); ++index)
    in.set(index, index == 3 ? 7 : 0);
  HostArray out(DataType::F32, {1});
  ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&in, &out})));
  EXPECT_EQ(out.get(0), 7);
}

TEST_P(KernelTest, ThreadsAgreeOnAValueThatAtomicsChange) {
  KernelSource source{R"(
    tile.kernel @agree(%counter: !tile.view<1xi32>, %out: !tile.view<?x256xi32>) {
      tile.for_tiles (%row) over [500] step [1] {
        %c0 = tile.constant 0 : index
        %one = tile.constant 1 : i32
        %seen = tile.load %counter[%c0] : !tile.view<1xi32> -> i32
        %all = tile.splat %seen : !tile.tile<256xi32>
        tile.store %all, %out[%row, %c0] : !tile.tile<256xi32>, !tile.view<?x256xi32>
        %old = tile.atomic add %one, %counter[%c0 : index] : i32, !tile.view<1xi32>
      }
    })"};
  HostArray counter = count(DataType::I32, {1});
  HostArray out(DataType::I32, {500, 256});
  ASSERT_TRUE(succeeds(
      runKernel(getDevice(), source, {&counter, &out}, {.subgroups = 8})));
  EXPECT_EQ(counter.get(0), 501);
  for (int64_t index = 0; index < out.size(); ++index)
    ASSERT_EQ(out.get(index), out.get(index / 256 * 256)) << index;
}

TEST_P(KernelTest, ASplitMaximumOfNothingButNaNIsNaN) {
  KernelSource source = once("?xf32", "1xf32", R"(
    %nan = tile.constant nan : f32
    %it = tile.iterator %in[%c0] along 0 : !In -> !tile.iterator<1xf32>
    %most = tile.fold (%at = %it : !tile.iterator<1xf32>) init (%seen = %nan : f32) {
      %window = tile.load_window %at : !tile.tile<1xf32>
      %x = tile.reduce max %window along 0 : !tile.tile<1xf32> to f32
      %next = tile.max %x, %seen : f32
      tile.yield %next : f32
    } merge (%p, %q) {
      %next = tile.max %p, %q : f32
      tile.yield %next : f32
    }
    tile.store %most, %out[%c0] : f32, !Out)");
  HostArray in(DataType::F32, {8});
  for (int64_t index = 0; index < in.size(); ++index)
    in.set(index, NAN);
  HostArray out = count(DataType::F32, {1});
  ASSERT_TRUE(
      succeeds(runKernel(getDevice(), source, {&in, &out}, {.splits = 2})));
  EXPECT_TRUE(std::isnan(out.get(0)));
}

TEST_P(DeviceTest, AGroupOfRowsMayExceed32Bits) {
  KernelSource source{R"(
    tile.kernel @last(%out: !tile.view<1xi32>) {
      tile.for_tiles (%i, %j) over [1, 4194305] step [1, 1] {
        %last = tile.constant 4194304 : index
        %is = tile.compare eq %j, %last : index
        scf.if %is {
          %value = tile.convert %j : index to i32
          tile.store %value, %out[%i] : i32, !tile.view<1xi32>
        }
      }
    })"};
  HostArray out = count(DataType::I32, {1});
  ASSERT_TRUE(
      succeeds(runKernel(getDevice(), source, {&out}, {.groupRows = 1024})));
  EXPECT_EQ(out.get(0), 4194304);
}

TEST_P(DeviceTest, OneLoopHoldsMoreProductsThanThereAreTensorMaps) {
  constexpr int kProducts = 5;
  std::string declarations;
  std::string iterators;
  std::string products;
  for (int index = 0; index < kProducts; ++index) {
    declarations += fmt::format(R"(
      %row{0} = tile.constant {1} : index
      %a{0} = tile.iterator %in[%row{0}, %c0] along 1 : !In -> !tile.iterator<64x32xf16>
      %b{0} = tile.iterator %ones[%c0, %row{0}] along 0 : !In -> !tile.iterator<32x64xf16>)",
                                index, 64 * index);
    iterators += fmt::format("{1}%i{0} = %a{0} : !tile.iterator<64x32xf16>, "
                             "%j{0} = %b{0} : !tile.iterator<32x64xf16>",
                             index, index == 0 ? "" : ", ");
    products += fmt::format(R"(
      %x{0} = tile.load_window %i{0} : !tile.tile<64x32xf16>
      %y{0} = tile.load_window %j{0} : !tile.tile<32x64xf16>
      %sum{1} = tile.mma %x{0}, %y{0}, %sum{0} : !tile.tile<64x32xf16>, !tile.tile<32x64xf16>, !tile.tile<64x64xf32>)",
                            index, index + 1);
  }
  std::string body = fmt::format(R"({}
    %zero = tile.constant 0 : !tile.tile<64x64xf32>
    %sum = tile.fold ({}) init (%sum0 = %zero : !tile.tile<64x64xf32>) {{ {}
      tile.yield %sum{} : !tile.tile<64x64xf32>
    }}
    tile.store %sum, %out[%c0, %c0] : !tile.tile<64x64xf32>, !Out)",
                                 declarations, iterators, products, kProducts);
  HostArray in(DataType::F16, {64 * kProducts, 96});
  HostArray ones(DataType::F16, {96, 64 * kProducts});
  Numbers expected(64);
  for (int64_t index = 0; index < in.size(); ++index) {
    in.set(index, static_cast<double>(index % 11));
    ones.set(index, 1);
    expected[index / 96 % 64] += in.get(index);
  }
  HostArray out(DataType::F32, {64, 64});
  ASSERT_TRUE(succeeds(
      runKernel(getDevice(), once("?x?xf16", "?x?xf32", body, ", %ones: !In"),
                {&in, &out, &ones})));
  for (int64_t index = 0; index < out.size(); ++index)
    ASSERT_EQ(out.get(index), expected[index / 64]) << index;
}

TEST_P(KernelTest, AStoreEndsWhereItIsTold) {
  KernelSource source = once("?x?xf32", "?x?xf32", R"(
    %part = tile.load %in[%c0, %c0] : !In -> !tile.tile<8x4xf32>
    tile.store %part, %out[%c0, %c0] until %end : !tile.tile<8x4xf32>, !Out)",
                             ", %end: index");
  HostArray in = count(DataType::F32, {8, 4});
  for (int64_t fastAxis : {1, 0})
    for (int64_t end : {INT64_MIN, int64_t{0}, int64_t{3}, INT64_MAX}) {
      HostArray out(DataType::F32, {8, 4}, {.order = {1 - fastAxis, fastAxis}});
      HostArray expected = out;
      for (int64_t index = 0; index < out.size() && index / 4 < end; ++index)
        expected.set(index, in.get(index));
      ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&in, &out, end})));
      EXPECT_TRUE(out.equals(expected)) << end;
    }
}

TEST_P(KernelTest, ARowOfWorkTilesEndsAtItsExtent) {
  // Sub-devices share the columns of the first. The second has more rows than a
  // subgroup has lanes.
  constexpr int64_t kColumns = 300;
  Numbers few{0, 3, -5, 1000, 101};
  Numbers many(70);
  for (size_t row = 0; row < many.size(); ++row)
    many[row] = static_cast<double>(row * row % 37);
  for (std::string hint : {"", "{grows}"})
    for (const Numbers &extents : {few, many, Numbers{0, 0}}) {
      KernelSource source{R"(
        tile.kernel @ragged<M: size, N: size>(%counts: !tile.view<M x i32>, %out: !tile.view<M x N x f32>) {
          tile.for_tiles (%m, %n) over [M, N] step [1, 2] {
            %narrow = tile.load %counts[%m] : !tile.view<M x i32> -> i32
            %count = tile.convert %narrow : i32 to index
            tile.row_extent %count )" +
                          hint + R"(
            %ones = tile.constant 1 : !tile.tile<2xf32>
            tile.store %ones, %out[%m, %n] : !tile.tile<2xf32>, !tile.view<M x N x f32>
          }
        })"};
      HostArray counts =
          HostArray::of(DataType::I32, {std::ssize(extents)}, extents);
      HostArray out(DataType::F32, {std::ssize(extents), kColumns});
      HostArray expected = out;
      for (int64_t index = 0; index < out.size(); ++index)
        if (index % kColumns / 2 < std::lround(extents[index / kColumns]))
          expected.set(index, 1);
      ASSERT_TRUE(succeeds(runKernel(getDevice(), source, {&counts, &out})));
      EXPECT_TRUE(out.equals(expected)) << hint << extents.size();
    }
}
