#include "Bench/Report.h"

#include "Files.h"

#include <cmath>

using namespace tilejit;
namespace json = llvm::json;

double Report::getRate(const Measurement &measurement) const {
  return measurement.work / measurement.ours.microseconds / columns.rateUnit;
}

/// A speed-up: 2 is half the peer's time.
static double getRatio(const Measurement &measurement) {
  return measurement.peer->microseconds / measurement.ours.microseconds;
}

/// The plan comes last, since its length is not known in advance.
Status Report::printColumns(std::string_view shape, std::string_view time,
                            std::string_view rate, std::string_view peerTime,
                            std::string_view ratio,
                            std::string_view plan) const {
  return print("{:<{}} {:>10} {:>8} {:>10} {:>6}  {}\n", shape,
               columns.shapeWidth, time, rate, peerTime, ratio, plan);
}

Report::Report(Columns columns, std::vector<std::string> requests,
               json::Object settings)
    : columns(columns), requests(std::move(requests)),
      settings(std::move(settings)) {}

std::string Report::describeRequest(size_t request) const {
  return requests.size() == 1
             ? ""
             : fmt::format(" with --plan '{}'", requests[request]);
}

Status Report::printHeading(std::string_view title) const {
  TILEJIT_TRY(print("{}\n", title));
  return printColumns(columns.shape, "us", columns.rate, columns.peerTime,
                      "ratio", "plan");
}

Status Report::add(const std::string &shape, size_t request,
                   const Result<Measurement> &measurement) {
  rows.push_back({shape, request, measurement});
  if (!measurement)
    return print("{:<{}} failed{}: {}\n", shape, columns.shapeWidth,
                 describeRequest(request), measurement.error().message);
  const std::optional<Timing> &peer = measurement->peer;
  return printColumns(
      shape, fmt::format("{:.2f}", measurement->ours.microseconds),
      fmt::format("{:.3f}", getRate(*measurement)),
      peer ? fmt::format("{:.2f}", peer->microseconds) : "-",
      peer ? fmt::format("{:.3f}", getRatio(*measurement)) : "-",
      measurement->plan);
}

std::vector<Report::Summary> Report::summarize() const {
  std::vector<Summary> summaries;
  for (size_t request = 0; request < requests.size(); ++request) {
    Summary summary{request};
    double logSum = 0;
    for (const Row &row : rows) {
      if (row.request != request || !row.measurement || !row.measurement->peer)
        continue;
      double ratio = getRatio(*row.measurement);
      logSum += std::log(ratio);
      if (summary.count++ == 0 || ratio < summary.worst) {
        summary.worst = ratio;
        summary.worstShape = row.shape;
      }
    }
    if (summary.count == 0)
      continue;
    summary.mean = std::exp(logSum / summary.count);
    summaries.push_back(summary);
  }
  return summaries;
}

Status Report::printSummary() const {
  for (const Summary &summary : summarize())
    TILEJIT_TRY(print("geometric mean {:.3f} of {}, worst {:.3f} at {}{}\n",
                      summary.mean, summary.count, summary.worst,
                      summary.worstShape, describeRequest(summary.request)));
  return Success();
}

json::Object Report::describe(const Result<Measurement> &measurement) const {
  if (!measurement)
    return json::Object{
        {"failure", json::fixUTF8(measurement.error().message)}};
  json::Object object{{"plan", measurement->plan},
                      {"us", measurement->ours.microseconds},
                      {columns.rateKey, getRate(*measurement)},
                      {"error", measurement->ours.error}};
  if (measurement->peer) {
    object["peer_us"] = measurement->peer->microseconds;
    if (measurement->peer->error)
      object["peer_error"] = measurement->peer->error;
    object["ratio"] = getRatio(*measurement);
  }
  return object;
}

json::Value Report::toJson() const {
  json::Array cases;
  for (const Row &row : rows) {
    json::Object object = describe(row.measurement);
    object["shape"] = json::fixUTF8(row.shape);
    object["request"] = requests[row.request];
    cases.push_back(std::move(object));
  }
  json::Array summaries;
  for (const Summary &summary : summarize())
    summaries.push_back(json::Object{{"request", requests[summary.request]},
                                     {"count", summary.count},
                                     {"mean_ratio", summary.mean},
                                     {"worst_ratio", summary.worst},
                                     {"worst_shape", summary.worstShape}});
  json::Object report = settings;
  report["cases"] = std::move(cases);
  report["summaries"] = std::move(summaries);
  return report;
}

Status Report::checkComplete() const {
  auto hasFailed = [](const Row &row) { return !row.measurement; };
  auto first = llvm::find_if(rows, hasFailed);
  if (first == rows.end())
    return Success();
  const Error &error = first->measurement.error();
  return makeError(error.code, "{} of {} cases failed; the first was {}: {}",
                   llvm::count_if(rows, hasFailed), rows.size(), first->shape,
                   error.message);
}
