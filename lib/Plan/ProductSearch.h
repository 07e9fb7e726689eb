// Chooses among the candidates for a matrix product.

#ifndef TILEJIT_PLAN_PRODUCTSEARCH_H
#define TILEJIT_PLAN_PRODUCTSEARCH_H

#include "Plan/Product.h"

#include <deque>

namespace tilejit {

class ProductSearch {
public:
  explicit ProductSearch(const Problem &problem) : problem(problem) {}
  /// Lists the ways to complete `pinned` that leave the product `sharedBytes`.
  Status start(const ProductSummary &product, const Plan &pinned,
               int64_t sharedBytes);

  /// The best of the few plans that together serve any number of rows.
  Plan choose() const;
  /// The best `count` that fit these sizes, with no regard to other ones.
  std::vector<Plan> list(size_t count) const;
  std::vector<std::string> explain(const Plan &plan) const;

private:
  /// A tile shape on one engine.
  struct Family {
    const ProductPlanner *planner;
    Tiling tiling;
    Plan plan;
    std::vector<Variant> variants;

    Grid getGrid(const Sizes &sizes) const {
      return planner->getGrid(plan, tiling, sizes);
    }
  };
  struct Candidate {
    const Family *family = nullptr;
    Variant variant;
    Estimate estimate;

    Plan getPlan() const;
    Candidate at(const Sizes &sizes) const;
    bool operator==(const Candidate &other) const {
      return family == other.family && variant == other.variant;
    }
  };

  template <typename Use>
  void forEach(const Sizes &sizes, Use use) const;
  Candidate findBest(const Sizes &sizes) const;
  std::vector<Candidate> rank() const;
  std::vector<Candidate> getMenu() const;

  const Problem &problem;
  /// The run-time size that counts the rows, or -1.
  int rowSize = -1;
  std::deque<ProductPlanner> planners;
  std::vector<Family> families;
};

} // namespace tilejit

#endif // TILEJIT_PLAN_PRODUCTSEARCH_H
