#include "DeviceTest.h"

#include <algorithm>
#include <map>

using namespace tilejit;

static bool hasCudaDevice() {
  static const DeviceList list = listDevices();
  return std::ranges::count(list.devices, "cuda:0", &DeviceDescription::id) > 0;
}

void DeviceTest::SetUp() {
  if (isCuda() && !hasCudaDevice())
    GTEST_SKIP() << "there is no CUDA device";
  // A device keeps its kernels, so the tests share it. It is never destroyed,
  // since its driver may shut down first.
  static auto &opened = *new std::map<std::string, Result<Device>>;
  if (!opened.contains(GetParam()))
    opened.emplace(GetParam(), Device::open(GetParam()));
  ASSERT_ASSIGN(found, opened.at(GetParam()));
  device = found;
}

static std::string getSuffix(const testing::TestParamInfo<std::string> &info) {
  std::string name = info.param;
  std::erase(name, ':');
  std::ranges::replace(name, '/', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(, DeviceTest,
                         testing::Values("ze:0", "cuda:0", "cuda:0/sm_80"),
                         getSuffix);
