// The check itself: it must catch each kind of fault that it stands guard for.

#include "DeviceTest.h"
#include "GemmProblem.h"

using namespace tilejit;

namespace {

class CheckTest : public testing::Test {
protected:
  void SetUp() override {
    for (int row = 0; row < 3; ++row)
      for (int column = 0; column < 5; ++column)
        result.set(row, column,
                   problem.a.get(row, 0) * problem.b.get(0, column) +
                       problem.a.get(row, 1) * problem.b.get(1, column));
  }

  GemmProblem problem{
      {.m = 3, .n = 5, .k = 2, .c = {.padding = 1, .before = 1, .after = 1}}};
  HostMatrix result = problem.c;
};

} // namespace

TEST_F(CheckTest, AcceptsTheRoundedProduct) {
  ASSERT_ASSIGN(error, problem.check(result));
  EXPECT_GT(error, 0);
  EXPECT_LE(error, 0x1p-11);
}

TEST_F(CheckTest, FindsAWrongElement) {
  result.set(2, 1, result.get(2, 1) + 0.1);
  EXPECT_TRUE(fails(problem.check(result), ErrorCode::Internal, {"[2, 1]"}));
}

TEST_F(CheckTest, FindsAnElementThatWasNotWritten) {
  result.set(1, 4, problem.c.get(1, 4));
  EXPECT_TRUE(fails(problem.check(result), ErrorCode::Internal,
                    {"[1, 4]", "not written"}));
}

TEST_F(CheckTest, FindsAWriteBeforeBetweenOrAfterTheRows) {
  for (int64_t element : {0, 6, 19}) {
    HostMatrix touched = result;
    storeElement(DataType::F16, touched.getBytes().data(), element, 0);
    EXPECT_TRUE(
        fails(problem.check(touched), ErrorCode::Internal, {"padding"}));
  }
}
