// What any plan must satisfy. The cost model's own choices are free to change.

#include "Plan/Plan.h"
#include "Table.h"

#include <set>

using namespace tilejit;
using namespace tilejit::test;

constexpr std::array kTargets{Target::Spirv, Target::XeHpc, Target::Xe2,
                              Target::Sm80, Target::Sm90a};

/// Its sizes are M, N and K.
static KernelSummary summarizeGemm(DataType type = DataType::F16,
                                   bool isStreamed = true) {
  TileLength m{"BM"}, n{"BN"}, k{"BK"};
  OperandClass operands =
      isStreamed ? OperandClass{1, 16, 8, true} : OperandClass{1, 2, 1};
  return {.signature = {"gemm",
                        {{"a", true, type, {{0}, {2}}, operands},
                         {"b", true, type, {{2}, {1}}, operands}},
                        {{"M"}, {"N"}, {"K"}}},
          .freeLengths = {{"BM"}, {"BN"}, {"BK"}},
          .workAxes = {{{0}, m}, {{1}, n}},
          .reduction = {{{2}, k}},
          .product = {{.m = m,
                       .n = n,
                       .k = k,
                       .operandType = type,
                       .isStreamed = isStreamed,
                       .suitsBlocks = isStreamed,
                       .sharedAlong = {1, 0},
                       .mayPool = true,
                       .mayStretch = true,
                       .copyable = {0, 1}}},
          .tileShapes = {{m, k}, {k, n}, {m, n}},
          .elementBytes = getByteWidth(type)};
}

/// Its sizes are M and N. A tile covers whole rows, or a fold walks them.
static KernelSummary summarizeRows(bool covers) {
  KernelSummary summary{.signature = {"rows"},
                        .freeLengths = {{"BM"}, {"BN"}},
                        .workAxes = {{{0}, {"BM"}}},
                        .tileShapes = {{{"BM"}, {"BN"}}}};
  if (covers)
    summary.freeLengths[1].covers = Extent{1};
  else
    summary.reduction = {{1}, {"BN"}};
  return summary;
}

static Result<Plan> tryPlan(const KernelSummary &summary, const Sizes &sizes,
                            Target target, std::string_view pins,
                            int shrinks = 0) {
  return makePlan(summary, sizes, describeTarget(target),
                  unwrap(parsePlanOptions(pins)), shrinks);
}

static Plan makePlan(const KernelSummary &summary, const Sizes &sizes,
                     Target target, std::string_view pins = "") {
  return unwrap(tryPlan(summary, sizes, target, pins));
}

/// Calls `check` with kernels, sizes and targets of every kind.
template <typename Check>
static void forManyProblems(Check check) {
  Random random(1);
  Indices lengths{0, 1, 7, 64, 100, 1000, 4096, 30000};
  for (Target target : kTargets) {
    for (const KernelSummary &summary :
         {summarizeGemm(), summarizeGemm(DataType::BF16, false),
          summarizeGemm(DataType::F32), summarizeRows(true),
          summarizeRows(false)}) {
      for (int round = 0; round < 30; ++round) {
        Sizes sizes{round == 0 ? kMaxExtent : random.pick(lengths),
                    random.pick(lengths), random.pick(lengths)};
        SCOPED_TRACE(testing::Message()
                     << summary.signature.kernelName << " " << sizes[0] << "x"
                     << sizes[1] << "x" << sizes[2] << " " << getName(target));
        check(summary, sizes, target);
      }
    }
  }
}

TEST(PlanText, ReadsEachField) {
  PlanOptions options = unwrap(parsePlanOptions(
      " tile=128x96x64 splits=3,subgroups=8\tstages=5\r\ncluster=2 "
      "cluster-axis=1 group-rows=16 BH=7 "));
  EXPECT_EQ(options.tile, (TileShape{128, 96, 64}));
  EXPECT_EQ(options.splits, 3);
  EXPECT_EQ(options.subgroups, 8);
  EXPECT_EQ(options.stages, 5);
  EXPECT_EQ(options.clusterSize, 2);
  EXPECT_EQ(options.clusterAxis, 1);
  EXPECT_EQ(options.groupRows, 16);
  EXPECT_EQ(options.lengths, (Lengths{{"BH", 7}}));
  EXPECT_FALSE(unwrap(parsePlanOptions("stages=2")).splits);
}

TEST(PlanText, RefusesNonsense) {
  for (auto [text, words] : std::vector<std::array<const char *, 2>>{
           {"splits", "expected NAME=NUMBER in a plan, but found 'splits'"},
           {"=4", "expected NAME=NUMBER"},
           {"splits=4x", "expected NAME=NUMBER"},
           {"splits=99999999999", "expected NAME=NUMBER"},
           {"splits=0", "splits must be from 1 to 1024, but is 0"},
           {"stages=33", "stages must be from 1 to 32"},
           {"cluster=4", "cluster must be from 1 to 2"},
           {"BM=-1", "BM must be from 1 to"},
           {"tile=64x64", "expected a tile shape MxNxK"},
           {"tile=8x8x8x8", "expected a tile shape MxNxK"},
           {"tile=64x0x16", "must have positive lengths"},
           {"tile=65536x65536x1", "exceeds the limit"}})
    EXPECT_TRUE(isRefused(parsePlanOptions(text), words)) << text;
}

TEST(PlanText, PinsThePlanThatItCameFrom) {
  forManyProblems([](const auto &summary, const Sizes &sizes, Target target) {
    Plan plan = makePlan(summary, sizes, target);
    Plan pinned = makePlan(summary, {3, 3, 3}, target, plan.str(summary));
    EXPECT_EQ(pinned.str(summary), plan.str(summary));
    EXPECT_EQ(pinned.lengths, plan.lengths);
  });
}

TEST(Planner, ObeysEachPin) {
  KernelSummary gemm = summarizeGemm();
  auto getText = [](const KernelSummary &summary, Target target,
                    const std::string &pin) {
    return makePlan(summary, {4096, 4096, 4096}, target, pin).str(summary) +
           " ";
  };
  for (Target target : kTargets) {
    for (std::string pin :
         {"splits=3 ", "subgroups=2 ", "stages=3 ", "group-rows=5 "})
      for (const KernelSummary &summary : {gemm, summarizeRows(false)})
        EXPECT_NE(getText(summary, target, pin).find(pin), std::string::npos)
            << pin;
    EXPECT_TRUE(getText(gemm, target, "tile=3x5x7").starts_with("tile=3x5x7 "));
    EXPECT_TRUE(getText(gemm, target, "BM=48").starts_with("tile=48x"));
  }
  for (std::string pin :
       {"cluster=1 ", "cluster=2 cluster-axis=0 ", "cluster=2 cluster-axis=1 "})
    EXPECT_NE(getText(gemm, Target::Sm90a, pin).find(pin), std::string::npos)
        << pin;
}

TEST(Planner, FitsTheDevice) {
  forManyProblems([](const auto &summary, const Sizes &sizes, Target target) {
    DeviceDescription device = describeTarget(target);
    for (int shrinks = 0; shrinks <= kMostShrinks; ++shrinks) {
      Plan plan = unwrap(tryPlan(summary, sizes, target, "", shrinks));
      SCOPED_TRACE(plan.str(summary));
      int64_t threads = plan.subgroups * device.subgroupSize;
      EXPECT_LE(threads, device.maxWorkgroupSize);
      EXPECT_EQ(plan.lengths.size(), summary.freeLengths.size());
      EXPECT_LT(plan.lengths.at("BM") * plan.lengths.at("BN") / threads,
                getRegisterLimit(target, threads));
      // Blocks load Xe's operands with no shared memory.
      if (!plan.tile ||
          (isXe(target) && (summary.product->suitsBlocks || plan.realign == 1)))
        continue;
      auto [m, n, k] = *plan.tile;
      EXPECT_LE(plan.stages * (m + n) * k * summary.elementBytes,
                device.sharedBytes);
    }
  });
}

TEST(Planner, LeavesRegistersForEachProductOfALoop) {
  for (int bits : {0, 4}) {
    KernelSummary gated = summarizeGemm();
    gated.product->count = 2;
    gated.product->packedBits = bits;
    gated.product->groupSize = 128;
    for (int64_t m : {16, 169, 677, 5915})
      for (const Plan &plan : unwrap(listPlans(
               gated, {m, 5865, 512}, describeTarget(Target::Sm90a), {}, 256)))
        EXPECT_LT(2 * plan.lengths.at("BM") * plan.lengths.at("BN") / 32 /
                      plan.subgroups,
                  255)
            << plan.str(gated);
  }
}

TEST(Planner, IsTheSameOnASubDevice) {
  forManyProblems([](const auto &summary, const Sizes &sizes, Target target) {
    DeviceDescription part = describeTarget(target);
    part.computeUnits /= 4;
    EXPECT_EQ(unwrap(makePlan(summary, sizes, part, {})).str(summary),
              makePlan(summary, sizes, target).str(summary));
  });
}

TEST(Planner, SplitsOnlyDeepProblemsWithFewTiles) {
  for (Target target : kTargets) {
    SCOPED_TRACE(getName(target));
    EXPECT_GT(makePlan(summarizeGemm(), {16, 64, 65536}, target).splits, 1);
    EXPECT_EQ(makePlan(summarizeGemm(), {16, 64, 64}, target).splits, 1);
    EXPECT_EQ(makePlan(summarizeGemm(), {8192, 8192, 8192}, target).splits, 1);
    EXPECT_GT(makePlan(summarizeRows(false), {1, 1 << 24}, target).splits, 1);
    EXPECT_EQ(makePlan(summarizeRows(false), {1 << 20, 64}, target).splits, 1);
    KernelSummary unsplittable = summarizeGemm();
    unsplittable.reduction.reset();
    EXPECT_EQ(makePlan(unsplittable, {16, 64, 65536}, target).splits, 1);
  }
}

TEST(Planner, ServesEveryRowCountWithAFewPlans) {
  KernelSummary packed = summarizeGemm();
  packed.product->packedBits = 4;
  packed.product->groupSize = 128;
  for (Target target : kTargets)
    for (const KernelSummary &summary :
         {summarizeGemm(), summarizeGemm(DataType::F16, false), packed})
      for (auto [n, k] :
           {std::pair(4096, 4096), {896, 4864}, {28672, 4096}, {2112, 7168}}) {
        std::set<std::string> plans;
        for (int64_t m = 1; m <= 8192; m += 1 + m / 12)
          plans.insert(makePlan(summary, {m, n, k}, target).str(summary));
        EXPECT_LE(plans.size(), kMostPlansForAnyRows)
            << getName(target) << " " << n << "x" << k;
        EXPECT_GT(plans.size(), 1U);
      }
}

TEST(Planner, ChoosesAHeightThatFillsTheWaves) {
  // 16 columns of tiles leave room for 8 rows of them on 132 units.
  EXPECT_EQ(chooseRowStep(1112, 16, 132, 104, 160), 144);
  EXPECT_EQ(chooseRowStep(3, 16, 132, 104, 160), 104);
  EXPECT_EQ(chooseRowStep(37, 64, 132, 8, 64), 40) << "low tiles gain nothing";
  for (int64_t rows = 0; rows < 9000; rows += 1 + rows / 9) {
    int64_t step = chooseRowStep(rows, 7, 132, 56, 128);
    EXPECT_TRUE(step >= 56 && step <= 128 && step % kRowGrain == 0) << rows;
  }
}

TEST(Planner, PoolsAndStretchesOnlyWhereTheKernelAllows) {
  KernelSummary gemm = summarizeGemm();
  EXPECT_EQ(makePlan(gemm, {16, 256, 7168}, Target::Sm90a).pool, 1);
  EXPECT_EQ(makePlan(gemm, {16, 256, 7168}, Target::Xe2, "pool=1").pool, 0);
  EXPECT_GT(makePlan(gemm, {1112, 4096, 4096}, Target::Sm90a).leastRows, 0);
  gemm.product->mayPool = gemm.product->mayStretch = false;
  EXPECT_EQ(makePlan(gemm, {16, 256, 7168}, Target::Sm90a, "pool=1").pool, 0);
  EXPECT_EQ(makePlan(gemm, {1112, 4096, 4096}, Target::Sm90a, "least-rows=8")
                .leastRows,
            0);
}

TEST(Planner, RealignsOnlyWhereTheCopyIsReused) {
  KernelSummary odd = summarizeGemm(DataType::F16, /*isStreamed=*/false);
  for (Target target : {Target::Sm90a, Target::XeHpc, Target::Xe2}) {
    SCOPED_TRACE(getName(target));
    EXPECT_EQ(makePlan(odd, {4095, 4097, 4099}, target).realign, 1);
    EXPECT_EQ(makePlan(odd, {4095, 4097, 4099}, target, "realign=0").realign,
              0);
    EXPECT_EQ(makePlan(odd, {33, 33, 33}, target).realign, 0);
    EXPECT_EQ(makePlan(odd, {16383, 16383, 16383}, target).realign, 0)
        << "its workspace is too large";
    EXPECT_EQ(makePlan(summarizeGemm(), {4096, 4096, 4096}, target, "realign=1")
                  .realign,
              0);
  }
  EXPECT_EQ(makePlan(odd, {4095, 4097, 4099}, Target::Spirv).realign, 0);
}

TEST(Planner, ListsItsChoiceAndThenOtherPlansThatObeyThePins) {
  forManyProblems([](const auto &summary, const Sizes &sizes, Target target) {
    std::vector<Plan> plans = unwrap(
        listPlans(summary, sizes, describeTarget(target), {.groupRows = 3}, 5));
    EXPECT_EQ(plans.front().str(summary),
              makePlan(summary, sizes, target, "group-rows=3").str(summary));
    std::set<std::string> texts;
    for (const Plan &plan : plans) {
      EXPECT_EQ(plan.groupRows, 3);
      texts.insert(plan.str(summary));
    }
    EXPECT_EQ(texts.size(), plans.size());
    EXPECT_LE(plans.size(), 5U);
    EXPECT_GT(plans.size(), summary.product ? 4U : 1U);
  });
}

TEST(Planner, CoversASizeWithLittleWaste) {
  for (int64_t columns = 1; columns < 40000; columns += 1 + columns / 50) {
    int64_t length = makePlan(summarizeRows(true), {64, columns}, Target::Sm80)
                         .lengths.at("BN");
    EXPECT_GE(length, columns);
    EXPECT_LE(length - columns, std::max<int64_t>(31, length / 5)) << columns;
  }
}

TEST(Planner, ServesTheSourcesDistributions) {
  KernelSummary summary = summarizeRows(false);
  summary.threadMultiple = 48;
  EXPECT_EQ(makePlan(summary, {64, 64}, Target::Sm80).subgroups * 32 % 48, 0);
  EXPECT_TRUE(isRefused(tryPlan(summary, {}, Target::Sm80, "subgroups=2"),
                        "multiple of 48 threads, but the plan has 64"));
}

TEST(Planner, NamesWhatItCannotDo) {
  KernelSummary gemm = summarizeGemm();
  auto plan = [](const KernelSummary &summary, std::string_view pins) {
    return tryPlan(summary, {64, 64, 64}, Target::Spirv, pins);
  };
  EXPECT_TRUE(isRefused(plan(gemm, "split=2"), "no 'split'"));
  EXPECT_TRUE(isRefused(plan(gemm, "subgroups=32"),
                        "512 threads, but the device allows 256"));
  EXPECT_TRUE(isRefused(plan(gemm, "tile=8x8x8 BN=16"), "N = 8, but"));
  EXPECT_TRUE(
      isRefused(plan(summarizeRows(true), "tile=8x8x8"), "no matrix product"));
  EXPECT_TRUE(
      isRefused(makePlan(gemm, {}, DeviceDescription{.subgroupSize = 0}, {}),
                "a device needs"));
  gemm.freeLengths.push_back({"HEADS"});
  EXPECT_TRUE(
      isRefused(plan(gemm, ""), "HEADS of kernel 'gemm' needs a value"));
  gemm.product->n = gemm.product->m;
  EXPECT_TRUE(isRefused(plan(gemm, "tile=8x16x8"), "two values"));
}
