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
  std::optional<double> error;
};

/// One plan on one shape.
struct Measurement {
  /// The plan that ran, in full.
  std::string plan;
  /// In operations or in bytes.
  double work = 0;
  Timing ours;
  std::optional<Timing> peer;
};

/// What differs between the tables of GEMMs and of other kernels.
struct Columns {
  std::string_view shape;
  std::string_view rate;
  std::string_view peerTime;
  /// The rate's name in the JSON.
  llvm::StringRef rateKey;
  /// The work in a microsecond that makes a rate of 1.
  double rateUnit;
  int shapeWidth;
};

class Report {
public:
  /// `requests` are the plans as the user gave them. `settings` go in the JSON.
  Report(Columns columns, std::vector<std::string> requests,
         llvm::json::Object settings);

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
  double getRate(const Measurement &measurement) const;
  llvm::json::Object describe(const Result<Measurement> &measurement) const;
  Status printColumns(std::string_view shape, std::string_view time,
                      std::string_view rate, std::string_view peerTime,
                      std::string_view ratio, std::string_view plan) const;

  Columns columns;
  std::vector<std::string> requests;
  llvm::json::Object settings;
  std::vector<Row> rows;
};

} // namespace tilejit

#endif // TILEJIT_TOOLS_BENCH_REPORT_H
