#include "Bench/Race.h"

#include "Support/Errors.h"

using namespace tilejit;

/// Even, so that each order of the contestants counts equally.
static constexpr int kRounds = 20;

Result<Measurements> tilejit::race(Timer &timer,
                                   std::span<const Result<Checked>> ours,
                                   const std::optional<Checked> &peer,
                                   int copies, double work) {
  std::vector<Contestant> contestants;
  if (peer)
    contestants.push_back(peer->contestant);
  for (const Result<Checked> &checked : ours)
    if (checked)
      contestants.push_back(checked->contestant);
  TILEJIT_ASSIGN(times, timer.measure(contestants, copies, kRounds));

  auto time = times.begin();
  std::optional<Timing> peerTiming;
  if (peer)
    peerTiming = {*time++, peer->error};
  Measurements measurements;
  for (const Result<Checked> &checked : ours) {
    if (checked)
      measurements.push_back(Measurement{
          checked->plan, work, {*time++, checked->error}, peerTiming});
    else
      measurements.push_back(checked.error());
  }
  return measurements;
}
