// An engine meets every number of rows with one matrix of weights, and each
// plan costs a compile. So:
// 1. Find the best candidate at each of a fixed series of row counts.
// 2. Drop those that are missed least, until kMostPlansForAnyRows are left.
// 3. Take the best of that menu for the rows at hand.

#include "Plan/ProductSearch.h"

#include "Support/Errors.h"

#include <cmath>

using namespace tilejit;

/// Decoding batches are often powers of two, and prompts have any length.
constexpr std::array kProbedRows{
    1,    16,   27,   45,   64,   83,   107,  128,  139,  171,  211,
    256,  293,  347,  421,  512,  583,  677,  787,  919,  1069, 1249,
    1459, 1709, 2048, 2311, 2801, 3391, 4096, 5003, 6421, 8192};

Status ProductSearch::start(const ProductSummary &product, const Plan &pinned,
                            int64_t sharedBytes) {
  if (int axis = product.sharedAlong[1]; axis >= 0)
    rowSize = problem.summary.workAxes[axis].extent.sizeIndex;
  std::optional<int> realign = problem.options.realign;
  planners.emplace_back(problem, product, sharedBytes, realign == 1);
  if (!realign && !planners.front().getEngine().loadsTiles())
    if (!planners.emplace_back(problem, product, sharedBytes, /*realigns=*/true)
             .getEngine()
             .loadsTiles())
      planners.pop_back();
  for (const ProductPlanner &planner : planners) {
    TILEJIT_ASSIGN(tilings, planner.getTilings(pinned.lengths));
    for (const Tiling &tiling : tilings) {
      Plan plan = planner.fitTile(pinned, tiling);
      std::vector<Variant> variants = planner.getVariants(plan, tiling);
      if (!variants.empty())
        families.push_back(
            {&planner, tiling, std::move(plan), std::move(variants)});
    }
  }
  return Success();
}

Plan ProductSearch::Candidate::getPlan() const {
  Plan plan = family->plan;
  plan.splits = variant.splits;
  plan.clusterSize = variant.clusterSize;
  plan.clusterAxis = variant.clusterAxis;
  plan.headStart = variant.headStart;
  plan.pool = variant.pools ? 1 : 0;
  plan.relay = variant.relay;
  if (plan.splits > 1 && !variant.pools)
    plan.leastRows = 0;
  return plan;
}

ProductSearch::Candidate
ProductSearch::Candidate::at(const Sizes &sizes) const {
  return {family, variant,
          family->planner->estimate(family->getGrid(sizes), variant)};
}

/// Once one fits, those that do not are passed over.
template <typename Use>
void ProductSearch::forEach(const Sizes &sizes, Use use) const {
  bool hasFit = false;
  for (const Family &family : families) {
    Grid grid = family.getGrid(sizes);
    if (hasFit && !grid.fits)
      continue;
    hasFit = grid.fits;
    for (Variant variant : family.variants) {
      if (variant != family.variants.front() &&
          family.planner->isFutile(grid, variant))
        continue;
      variant.headStart = grid.headStart;
      use(Candidate{&family, variant, family.planner->estimate(grid, variant)});
    }
  }
}

ProductSearch::Candidate ProductSearch::findBest(const Sizes &sizes) const {
  Candidate best;
  forEach(sizes, [&](const Candidate &candidate) {
    if (!best.family || candidate.estimate < best.estimate)
      best = candidate;
  });
  return best;
}

std::vector<ProductSearch::Candidate> ProductSearch::rank() const {
  std::vector<Candidate> ranked;
  forEach(problem.sizes, [&](const Candidate &candidate) {
    if (!candidate.estimate.isUnfit)
      ranked.push_back(candidate);
  });
  std::ranges::sort(ranked, std::less(), &Candidate::estimate);
  return ranked;
}

std::vector<ProductSearch::Candidate> ProductSearch::getMenu() const {
  if (rowSize < 0)
    return {findBest(problem.sizes)};
  auto getSizes = [&](int rows) {
    Sizes sizes = problem.sizes;
    sizes[rowSize] = rows;
    return sizes;
  };
  std::vector<Candidate> menu;
  for (int rows : kProbedRows)
    if (Candidate best = findBest(getSizes(rows));
        std::ranges::find(menu, best) == menu.end())
      menu.push_back(best);
  if (menu.size() <= kMostPlansForAnyRows)
    return menu;

  // For each probe, the logarithm of each member's time.
  constexpr double kUnfit = 1000;
  std::vector<std::vector<double>> times;
  for (int rows : kProbedRows) {
    times.emplace_back();
    for (const Candidate &member : menu) {
      Estimate estimate = member.at(getSizes(rows)).estimate;
      times.back().push_back(estimate.isUnfit ? kUnfit
                                              : std::log(estimate.total));
    }
  }
  while (menu.size() > kMostPlansForAnyRows) {
    // Squares, since one bad size is worse than several that are a little slow.
    std::vector<double> losses(menu.size());
    for (const std::vector<double> &probe : times) {
      std::array<double, 2> least{};
      std::ranges::partial_sort_copy(probe, least);
      losses[std::ranges::min_element(probe) - probe.begin()] +=
          std::pow(least[1] - least[0], 2);
    }
    auto idle = std::ranges::min_element(losses) - losses.begin();
    menu.erase(menu.begin() + idle);
    for (std::vector<double> &probe : times)
      probe.erase(probe.begin() + idle);
  }
  return menu;
}

Plan ProductSearch::choose() const {
  std::vector<Candidate> menu = getMenu();
  for (Candidate &member : menu)
    member = member.at(problem.sizes);
  Candidate best =
      *std::ranges::min_element(menu, std::less(), &Candidate::estimate);
  return (best.estimate.isUnfit ? findBest(problem.sizes) : best).getPlan();
}

std::vector<Plan> ProductSearch::list(size_t count) const {
  // The model errs more between tile shapes than within one.
  constexpr int kMostOfOneShape = 2;
  std::map<const Family *, int> taken;
  std::vector<Plan> plans;
  for (const Candidate &candidate : rank())
    if (plans.size() < count && ++taken[candidate.family] <= kMostOfOneShape)
      plans.push_back(candidate.getPlan());
  return plans;
}

std::vector<std::string> ProductSearch::explain(const Plan &plan) const {
  auto family = std::ranges::find_if(families, [&](const Family &other) {
    return other.plan.tile == plan.tile && other.plan.realign == plan.realign &&
           other.plan.stages == plan.stages &&
           (other.plan.leastRows == plan.leastRows ||
            problem.options.leastRows);
  });
  Candidate chosen = Candidate{
      &*family,
      {plan.splits, plan.clusterSize, plan.clusterAxis, plan.headStart,
       plan.pool != 0,
       plan.relay}}.at(problem.sizes);
  const Estimate &estimate = chosen.estimate;
  std::vector reasons{
      fmt::format("it multiplies by {}", family->planner->getEngine().name)};
  for (int index : family->planner->getRealigned())
    reasons.push_back(
        fmt::format("'{}' is first copied to aligned lines in the workspace",
                    problem.summary.signature.parameters[index].name));
  reasons.push_back(fmt::format("the model expects {:.0f} clocks: {:.0f} of "
                                "computing beside {:.0f} of reading memory",
                                estimate.total, estimate.computing,
                                estimate.reading));
  for (auto [clocks, part] : {std::pair(estimate.merging, "merging"),
                              {estimate.realigning, "copying"}})
    if (clocks > 0)
      reasons.back() += fmt::format(", and {:.0f} of {}", clocks, part);

  constexpr size_t kRivals = 3;
  std::vector<Candidate> rivals = rank();
  std::erase(rivals, chosen);
  rivals.resize(std::min(rivals.size(), kRivals));
  if (!rivals.empty() && rivals.front().estimate < estimate && rowSize >= 0)
    reasons.push_back(fmt::format(
        "it is the best here of {} plans that together serve every {}",
        getMenu().size(), problem.summary.signature.sizes[rowSize].name));
  for (const Candidate &rival : rivals)
    reasons.push_back(fmt::format("{:.2f} times as long: {}",
                                  rival.estimate.total / estimate.total,
                                  rival.getPlan().str(problem.summary)));
  return reasons;
}
