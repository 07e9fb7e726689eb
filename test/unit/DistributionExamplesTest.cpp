// Encodings whose answers were worked out from ck_tile's rules, and bad ones.

#include "Table.h"

using namespace tilejit;
using namespace tilejit::test;

constexpr std::string_view kBlocked =
    "R=[] H=[[2,2,4],[8,4]] P=[[1.1],[1.2 2.0]] Y=[1.0 2.1]";
constexpr std::string_view kReplicated =
    "R=[2] H=[[2,2],[2,4,2]] P=[[0.0 1.1],[2.1]] Y=[2.2 1.0 2.0]";
constexpr std::string_view kWide =
    "R=[] H=[[1,4,32],[4,1,4,2,4]] P=[[1.1],[1.2 2.1 2.3]] Y=[1.0 2.0 2.2 2.4]";

TEST(DistributionExample, Blocked) {
  Distribution blocked = parse(kBlocked);
  EXPECT_EQ(blocked.getShape(), (Indices{16, 32}));
  EXPECT_EQ(blocked.getPartitionLengths(), (Indices{2, 32}));
  EXPECT_EQ(blocked.getRegisterCount(), 8);
  EXPECT_EQ(blocked.getCoordinates({1, 13}, {1, 2}), (Indices{13, 22}));
  EXPECT_EQ(blocked.getRegister({1, 2}), 6);
  EXPECT_EQ(blocked.getCoordinates({1, 13}, {0, 0}), (Indices{5, 20}));
  EXPECT_EQ(unwrap(blocked.getPartitionIndex(45)), (Indices{1, 13}));
}

TEST(DistributionExample, Replicated) {
  Distribution replicated = parse(kReplicated);
  EXPECT_EQ(replicated.getShape(), (Indices{4, 16}));
  EXPECT_EQ(replicated.getPartitionLengths(), (Indices{4, 4}));
  EXPECT_EQ(replicated.getReplicaCount(), 2);
  constexpr int64_t kThread = 3 * 4 + 2;
  EXPECT_EQ(replicated.getReplica(kThread), 1);
  std::vector<Indices> held{{1, 4}, {1, 12}, {3, 4}, {3, 12},
                            {1, 5}, {1, 13}, {3, 5}, {3, 13}};
  for (int64_t reg = 0; reg < 8; ++reg)
    EXPECT_EQ(replicated.getCoordinates(kThread, reg), held[reg]);
  EXPECT_EQ(Table(replicated).elements[kThread], held);
}

TEST(DistributionExample, SpansAndSweep) {
  Distribution replicated = parse(kReplicated);
  EXPECT_EQ(replicated.getSpans(), (std::vector<Indices>{{2}, {2, 2}}));
  EXPECT_EQ(replicated.getElement({{0}, {1, 0}}), (Indices{0, 0, 1}));
  Indices visited;
  for (const std::vector<Indices> &visit : replicated.sweep())
    visited.push_back(replicated.getRegister(replicated.getElement(visit)));
  EXPECT_EQ(visited, (Indices{0, 4, 1, 5, 2, 6, 3, 7}));
}

TEST(DistributionExample, Slices) {
  struct Row {
    int64_t begin, end;
    Indices radices, origins, lengths;
    bool isWindow;
  };
  Distribution wide = parse(kWide);
  for (const Row &row : std::vector<Row>{
           {32, 64, {1, 1, 4, 2, 4}, {0, 1, 0, 0}, {1, 1, 4, 4}, true},
           {48, 64, {1, 1, 2, 2, 4}, {0, 1, 2, 0}, {1, 1, 2, 4}, true},
           {40, 48, {1, 1, 1, 2, 4}, {0, 1, 1, 0}, {1, 1, 1, 4}, true},
           {0, 4, {1, 1, 1, 2, 2}, {0, 0, 0, 0}, {1, 1, 1, 2}, false}}) {
    SCOPED_TRACE(row.begin);
    Slice slice = unwrap(wide.sliceRegisters({0, row.begin}, {-1, row.end}));
    EXPECT_EQ(slice.distribution.getEncoding().axes[1], row.radices);
    EXPECT_EQ(slice.origins, row.origins);
    EXPECT_EQ(slice.distribution.getElementLengths(), row.lengths);
    EXPECT_EQ(bool(wide.sliceWindow({0, row.begin}, {-1, row.end})),
              row.isWindow);
  }
  EXPECT_TRUE(isRefused(wide.sliceRegisters({0, 0}, {-1, 24}),
                        "keeps 12 of a thread's 64"));
}

TEST(DistributionExample, RegisterSliceMayBeStrided) {
  Distribution wide = parse(kWide);
  Slice slice = unwrap(wide.sliceRegisters({0, 0}, {-1, 4}));
  Indices columns;
  for (int64_t lane : {0, 1})
    for (int64_t reg : slice.getSourceRegisters(wide))
      columns.push_back(wide.getCoordinates(lane, reg)[1]);
  EXPECT_EQ(columns, (Indices{0, 1, 4, 5}));
}

// ck_tile refuses this.
TEST(DistributionExample, WholeAxisMayStartWithALane) {
  Slice slice = unwrap(parse(kBlocked).sliceWindow({8, 0}, {16, -1}));
  EXPECT_EQ(slice.distribution.getShape(), (Indices{8, 32}));
  EXPECT_EQ(slice.origins, (Indices{1, 0}));
}

TEST(DistributionExample, Embed) {
  Distribution nested =
      unwrap(parse("H=[[2,2],[3]] P=[[1.1]] Y=[1.0 2.0]")
                 .embed(parse("H=[[4],[8,2]] P=[[1.0 2.0]] Y=[2.1]")));
  EXPECT_EQ(nested.str(),
            "R=[] H=[[2,2,4],[3,8,2]] P=[[1.1],[1.2 2.1]] Y=[1.0 2.0 2.2]");
  EXPECT_EQ(nested.getCoordinates({1, 21}, {1, 2, 1}), (Indices{14, 43}));
}

TEST(DistributionExample, Reduce) {
  EXPECT_EQ(unwrap(parse(kBlocked).reduce({1})).str(),
            "R=[8] H=[[2,2,4]] P=[[1.1],[1.2 0.0]] Y=[1.0]");
}

TEST(DistributionExample, Describe) {
  EXPECT_EQ(parse(kBlocked).describe(),
            "X: rank 2, lengths [16, 32]\n"
            "P: rank 2, lengths [2, 32]\n"
            "Y: rank 2, lengths [2, 4]\n"
            "R=[] H=[[2,2,4],[8,4]] P=[[1.1],[1.2 2.0]] Y=[1.0 2.1]\n"
            "x0 = y0*8 + p0*4 + p1/8\n"
            "x1 = p1%8*4 + y1\n"
            "d = y0*4 + y1\n");
}

TEST(DistributionExample, CkTileType) {
  EXPECT_EQ(parse(R"(ck_tile::tile_distribution_encoding<
                       ck_tile::sequence<>,
                       ck_tile::tuple<sequence<2, 2, 4>, sequence<8, 4>>,
                       tuple<sequence<1>, sequence<1, 2>>,
                       tuple<sequence<1>, sequence<2, 0>>,
                       sequence<1, 2>,
                       sequence<0, 1>>{})")
                .str(),
            kBlocked);
}

TEST(BadDistribution, Encodings) {
  for (auto [text, words] : std::vector<std::array<const char *, 2>>{
           {"H=[[0]] P=[[1.0]] Y=[]", "at least 1, but one is 0"},
           {"R=[-2] H=[] P=[[0.0]] Y=[]", "at least 1, but one is -2"},
           {"H=[[2]] P=[[1.1]] Y=[1.0]", "no digit 1.1"},
           {"H=[[2]] P=[[2.0]] Y=[1.0]", "no digit 2.0"},
           {"H=[[2]] P=[[-1.0]] Y=[1.0]", "no digit -1.0"},
           {"H=[[2]] P=[[1.-1]] Y=[1.0]", "no digit 1.-1"},
           {"H=[[2]] P=[[1.0]] Y=[1.0]", "digit 1.0 has two owners"},
           {"H=[[2]] P=[[1.0],[1.0]] Y=[]", "digit 1.0 has two owners"},
           {"H=[[2,1]] P=[[1.0]] Y=[]", "digit 1.1 has no owner"},
           {"R=[1,2] H=[[2]] P=[[1.0]] Y=[]", "digit 0.1 has no owner"},
           {"R=[2] H=[] P=[[]] Y=[0.0]", "must belong to a partition"},
           {"H=[[4097,4096]] P=[[1.0]] Y=[1.1]", "limit of 16777216"}})
    EXPECT_TRUE(isRefused(Distribution::parse(text), words)) << text;
  EXPECT_TRUE(isRefused(Distribution::create({.replicas = Indices(257, 1)}),
                        "limit of 256"));
  EXPECT_TRUE(isRefused(Distribution::create({.axes = {{2, INT64_MAX}}}),
                        "limit of 16777216"));
}

TEST(BadDistribution, Text) {
  for (auto [text, words] : std::vector<std::array<const char *, 2>>{
           {"", "expected 'H' at column 1"},
           {"H=[[2]] Y=[1.0]", "expected 'P' at column 9"},
           {"H=[[two]] P=[] Y=[]", "expected a number"},
           {"H=[[4294967298]] P=[] Y=[1.0]", "below 2^31"},
           {"H=[[2]] P=[] Y=[1]", "expected '.'"},
           {"H=[[2]] P=[] Y=[1.0] more", "expected the end"},
           {"tile_distribution_encoding<sequence<>, tuple<sequence<2>>, "
            "tuple<>, tuple<>, sequence<1>, sequence<>>",
            "majors [1] and minors [] differ"},
           {"tile_distribution_encoding<sequence<>, tuple<sequence<2>>, "
            "tuple<sequence<1>>, tuple<>, sequence<>, sequence<>>",
            "1 lists of P majors but 0"}})
    EXPECT_TRUE(isRefused(Distribution::parse(text), words)) << text;
  for (size_t length = 0; length < kReplicated.size(); ++length)
    EXPECT_TRUE(isRefused(Distribution::parse(kReplicated.substr(0, length)),
                          "expected"))
        << length;
}

TEST(BadDistribution, Operations) {
  Distribution blocked = parse(kBlocked);
  EXPECT_TRUE(isRefused(blocked.sliceRegisters({0}, {8}), "each of the 2"));
  EXPECT_TRUE(isRefused(blocked.sliceRegisters({-8, 0}, {0, -1}), "[-8,0)"));
  EXPECT_TRUE(isRefused(blocked.sliceRegisters({8, 0}, {8, -1}), "[8,8)"));
  EXPECT_TRUE(isRefused(blocked.sliceRegisters({16, 0}, {24, -1}), "[16,24)"));
  EXPECT_TRUE(isRefused(blocked.sliceRegisters({0, 0}, {4, -1}), "8 threads"));
  EXPECT_TRUE(isRefused(blocked.sliceWindow({0, 0}, {-1, 16}), "move between"));
  EXPECT_TRUE(isRefused(blocked.embed(parse("H=[[]] P=[] Y=[]")), "rank 1"));
  for (const Indices &axes : {Indices{2}, Indices{-1}, Indices{0, 0}}) {
    EXPECT_TRUE(isRefused(blocked.reduce(axes), "distinct axes below 2"));
    EXPECT_TRUE(isRefused(blocked.transpose(axes), "distinct axes below 2"));
  }
  EXPECT_TRUE(isRefused(blocked.transpose({1}), "all 2 axes"));
  for (const Indices &shape : {Indices{256}, Indices{1024}, Indices{0, 512},
                               Indices{-16, -32}, Indices{}})
    EXPECT_TRUE(isRefused(blocked.reshape(shape), "do not divide"));
  EXPECT_TRUE(isRefused(parse("H=[[2,3]] P=[[1.0]] Y=[1.1]").reshape({3, 2}),
                        "do not divide"));
  EXPECT_TRUE(isRefused(blocked.replicate(0), "at least 1"));
  EXPECT_TRUE(isRefused(parse("H=[] P=[[],[],[]] Y=[]").getPartitionIndex(0),
                        "3 partitions"));
  for (Digit digit : {Digit{.axis = 1}, Digit{.axis = 0, .owner = 1}})
    EXPECT_TRUE(isRefused(Distribution::fromDigits(1, 1, std::array{digit}),
                          "a digit names"));
}
