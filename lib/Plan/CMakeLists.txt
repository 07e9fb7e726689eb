tilejit_add_room(tilejit_plan
  SOURCES Chain.cpp Cut.cpp MemoryBound.cpp OperandClass.cpp Paged.cpp Partition.cpp
          Planner.cpp PlanText.cpp Product.cpp ProductCost.cpp
          ProductSearch.cpp RingCost.cpp RowStep.cpp
          Signature.cpp SplitPolicy.cpp Target.cpp
  USES tilejit_support)
