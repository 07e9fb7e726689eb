// The figures of a benchmark, as a table and as JSON.

#ifndef TILEJIT_TOOLS_BENCH_REPORT_H
#define TILEJIT_TOOLS_BENCH_REPORT_H

#include "tilejit/Result.h"

#include "llvm/Support/JSON.h"

#include <optional>

namespace tilejit {

struct Timing {
  double microseconds = 0;
  /// The largest error over the largest value.
  double error = 0;
};

/// One plan on one shape.
struct Measurement {
  /// The plan that ran, in full.
  std::string plan;
  double flops = 0;
  Timing ours;
  std::optional<Timing> peer;
};

class Report {
public:
  /// `requests` are the plans as the user gave them. `settings` go in the JSON.
  Report(std::vector<std::string> requests, llvm::json::Object settings);

  Status printHeading(std::string_view title) const;
  /// Prints at once, so that a run that is cut short has shown what it had.
  Status add(const std::string &shape, size_t request,
             const Result<Measurement> &measurement);
  /// The geometric mean and the worst of each request's ratios.
  Status printSummary() const;
  llvm::json::Value toJson() const;
  /// Fails if any measurement did.
  Status checkComplete() const;

private:
  struct Row {
    std::string shape;
    size_t request;
    Result<Measurement> measurement;
  };
  struct Summary {
    size_t request;
    int count = 0;
    double mean = 0;
    double worst = 0;
    std::string worstShape;
  };
  std::vector<Summary> summarize() const;
  std::string describeRequest(size_t request) const;

  std::vector<std::string> requests;
  llvm::json::Object settings;
  std::vector<Row> rows;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_BENCH_REPORT_H
