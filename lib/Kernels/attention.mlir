// Attention, a step of positions at a time. A tile's rows are queries, and their
// scores are kept in units of log2.

!Queries = !tile.view<SEQUENCES x TOKENS x HEADS x D x T>
!Output = !tile.view<SEQUENCES x TOKENS x HEADS x D x O>
!Prompts = !tile.view<HEADS x TOKENS x D x T>
!Results = !tile.view<HEADS x TOKENS x D x O>
!Pool = !tile.view<KV_HEADS x PAGES x PAGE x D x KV>
!Table = !tile.view<? x ENTRIES x i32>
!Lengths = !tile.view<SEQUENCES x i32>
!Starts = !tile.view<? x i32>
!Sinks = !tile.view<? x f32>
!Logs = !tile.view<? x TOKENS x HEADS x f32>

!Pages = !tile.iterator<BK x BD x KV>
!Stored = !tile.tile<BK x BD x KV>
!Keys = !tile.tile<BK x BD x T>
!Columns = !tile.tile<BD x BK x T>
!Rows = !tile.tile<BR x BD x T>
!Places = !tile.tile<BR x BD x i32>
!Sum = !tile.tile<BR x BD x f32>
!Scores = !tile.tile<BR x BK x f32>
!Weights = !tile.tile<BR x BK x T>
!Positions = !tile.tile<BR x BK x i32>
!Each = !tile.tile<BR x f32>
!Numbers = !tile.tile<BR x i32>
!Line = !tile.tile<BK x i32>
!Out = !tile.tile<BR x BD x O>

// The token and the head of each row.
func.func @locate_rows(%first: index, %kv_head: index) -> (!Numbers, !Numbers) {
  %narrow_first = tile.convert %first : index to i32
  %narrow_head = tile.convert %kv_head : index to i32
  %firsts = tile.splat %narrow_first : !Numbers
  %kv_heads = tile.splat %narrow_head : !Numbers
  %counts = tile.iota 0 : !Numbers
  %rows = tile.add %firsts, %counts : !Numbers
  %group = tile.constant GROUP : !Numbers
  %tokens = tile.div %rows, %group : !Numbers
  %members = tile.rem %rows, %group : !Numbers
  %leaders = tile.mul %kv_heads, %group : !Numbers
  %heads = tile.add %leaders, %members : !Numbers
  return %tokens, %heads : !Numbers, !Numbers
}

func.func @locate_elements(%first: index, %kv_head: index) -> (!Places, !Places, !Places) {
  %token, %head = func.call @locate_rows(%first, %kv_head) : (index, index) -> (!Numbers, !Numbers)
  %tokens = tile.broadcast %token along 1 : !Numbers to !Places
  %heads = tile.broadcast %head along 1 : !Numbers to !Places
  %columns = tile.iota 1 : !Places
  return %tokens, %heads, %columns : !Places, !Places, !Places
}

// Where a sequence's pages start in the table, and its length, which is held to
// what those pages can hold.
func.func @locate_pages(%table: !Table, %starts: !Starts, %lengths: !Lengths, %sequence: index)
    -> (index, index, index) {
  %c0 = tile.constant 0 : index
  %c1 = tile.constant 1 : index
  %page = tile.size PAGE
  %narrow = tile.load %lengths[%sequence] : !Lengths -> i32
  %given = tile.convert %narrow : i32 to index
  %is_ragged = tile.constant RAGGED : i1
  %row, %entry, %length = scf.if %is_ragged -> (index, index, index) {
    %after = tile.add %sequence, %c1 : index
    %narrow_start = tile.load %starts[%sequence] : !Starts -> i32
    %narrow_end = tile.load %starts[%after] : !Starts -> i32
    %start = tile.convert %narrow_start : i32 to index
    %end = tile.convert %narrow_end : i32 to index
    %listed = tile.sub %end, %start : index
    %entries = tile.size ENTRIES
    %pages = tile.min %listed, %entries : index
    %full_pages = tile.sub %pages, %c1 : index
    %full = tile.mul %full_pages, %page : index
    %last = tile.min %given, %page : index
    %both = tile.add %full, %last : index
    scf.yield %c0, %start, %both : index, index, index
  } else {
    %entries = tile.size ENTRIES
    %room = tile.mul %entries, %page : index
    %held = tile.min %given, %room : index
    scf.yield %sequence, %c0, %held : index, index, index
  }
  return %row, %entry, %length : index, index, index
}

// Makes a sum and a total, which are relative to 2^%old, relative to 2^%new.
func.func @rescale(%sum: !Sum, %total: !Each, %old: !Each, %new: !Each) -> (!Sum, !Each) {
  %fall = tile.sub %old, %new : !Each
  %factor = tile.exp2 %fall {flush} : !Each
  %factors = tile.broadcast %factor along 1 : !Each to !Sum
  %new_sum = tile.mul %sum, %factors : !Sum
  %new_total = tile.mul %total, %factor : !Each
  return %new_sum, %new_total : !Sum, !Each
}

// Scales products, and caps them unless %cap is 0.
func.func @score(%products: !Scores, %scale: f32, %cap: f32) -> !Scores {
  %zero = tile.constant 0 : f32
  %log2e = tile.constant 1.4426950408889634 : f32
  %is_capped = tile.compare ne %cap, %zero : f32
  %bounded, %factor = scf.if %is_capped -> (!Scores, f32) {
    %ratio = tile.div %scale, %cap : f32
    %ratios = tile.splat %ratio : !Scores
    %shares = tile.mul %products, %ratios : !Scores
    %tanh = tile.tanh %shares : !Scores
    scf.yield %tanh, %cap : !Scores, f32
  } else {
    scf.yield %products, %scale : !Scores, f32
  }
  %binary = tile.mul %factor, %log2e : f32
  %factors = tile.splat %binary : !Scores
  %scores = tile.mul %bounded, %factors : !Scores
  return %scores : !Scores
}

// Takes in one step. If %is_clear, every row sees all of its positions.
func.func @attend(%q: !Rows, %ki: !Pages, %vi: !Pages, %position: !Line, %earliest: !Numbers, %latest: !Numbers,
                  %is_clear: i1, %scale: f32, %cap: f32, %o: !Sum, %m: !Each, %l: !Each) -> (!Sum, !Each, !Each) {
  %stored_k = tile.load_window %ki : !Stored
  %stored_v = tile.load_window %vi : !Stored
  %k = tile.convert %stored_k : !Stored to !Keys
  %v = tile.convert %stored_v : !Stored to !Keys
  %k_t = tile.transpose %k [1, 0] : !Keys to !Columns
  %zeros = tile.constant 0 : !Scores
  %products = tile.mma %q, %k_t, %zeros : !Rows, !Columns, !Scores

  // Most steps leave their scaling to the multiply-add below.
  %zero = tile.constant 0 : f32
  %is_uncapped = tile.compare eq %cap, %zero : f32
  %keeps_order = tile.compare gt %scale, %zero : f32
  %is_linear = tile.and %is_uncapped, %keeps_order : i1
  %no = tile.constant 0 : i1
  %is_plain = tile.select %is_clear, %is_linear, %no : i1
  %scores, %factor = scf.if %is_plain -> (!Scores, f32) {
    %log2e = tile.constant 1.4426950408889634 : f32
    %binary = tile.mul %scale, %log2e : f32
    scf.yield %products, %binary : !Scores, f32
  } else {
    %all = func.call @score(%products, %scale, %cap) : (!Scores, f32, f32) -> !Scores
    %positions = tile.broadcast %position along 0 : !Line to !Positions
    %lows = tile.broadcast %earliest along 1 : !Numbers to !Positions
    %highs = tile.broadcast %latest along 1 : !Numbers to !Positions
    %is_recent = tile.compare ge %positions, %lows : !Positions
    %is_past = tile.compare le %positions, %highs : !Positions
    %is_seen = tile.and %is_recent, %is_past : !tile.tile<BR x BK x i1>
    %unseen = tile.constant -inf : !Scores
    %seen = tile.select %is_seen, %all, %unseen : !Scores
    %one = tile.constant 1 : f32
    scf.yield %seen, %one : !Scores, f32
  }

  %most = tile.reduce max %scores along 1 : !Scores to !Each
  %row_factors = tile.splat %factor : !Each
  %step_m = tile.mul %most, %row_factors : !Each
  %next_m = tile.max %m, %step_m : !Each
  %drop = tile.neg %next_m : !Each
  %drops = tile.broadcast %drop along 1 : !Each to !Scores
  %factors = tile.splat %factor : !Scores
  %below = tile.fma %scores, %factors, %drops : !Scores
  %p = tile.exp2 %below {flush} : !Scores
  %weights = tile.convert %p : !Scores to !Weights
  %step_l = tile.reduce add %p along 1 : !Scores to !Each
  %old_o, %old_l = func.call @rescale(%o, %l, %m, %next_m) : (!Sum, !Each, !Each, !Each) -> (!Sum, !Each)
  %next_o = tile.mma %weights, %v, %old_o : !Weights, !Keys, !Sum
  %next_l = tile.add %old_l, %step_l : !Each
  return %next_o, %next_m, %next_l : !Sum, !Each, !Each
}

// The mean of the values, and the natural logarithm of its denominator. A sink is
// one more score, with no value.
func.func @finish(%sum: !Sum, %peak: !Each, %total: !Each, %natural_sink: !Each, %value_scale: f32) -> (!Out, !Each) {
  %log2e = tile.constant 1.4426950408889634 : !Each
  %sink = tile.mul %natural_sink, %log2e : !Each
  %last_peak = tile.max %peak, %sink : !Each
  %fall = tile.sub %peak, %last_peak : !Each
  %factor = tile.exp2 %fall : !Each
  %seen = tile.mul %total, %factor : !Each
  %sink_below = tile.sub %sink, %last_peak : !Each
  %sunk = tile.exp2 %sink_below : !Each
  %last_total = tile.add %seen, %sunk : !Each

  %nothing = tile.constant 0 : !Each
  %value_scales = tile.splat %value_scale : !Each
  %scaled = tile.mul %value_scales, %factor : !Each
  %quotient = tile.div %scaled, %last_total : !Each
  %is_empty = tile.compare eq %last_total, %nothing : !Each
  %share = tile.select %is_empty, %nothing, %quotient : !Each
  %shares = tile.broadcast %share along 1 : !Each to !Sum
  %mean = tile.mul %sum, %shares : !Sum
  %result = tile.convert %mean : !Sum to !Out

  %log_total = tile.log2 %last_total : !Each
  %binary_log = tile.add %last_peak, %log_total : !Each
  %ln2 = tile.constant 0.6931471805599453 : !Each
  %log = tile.mul %binary_log, %ln2 : !Each
  return %result, %log : !Out, !Each
}

// A few new tokens of each sequence. A work tile is one KV head of one sequence, and
// its rows are the queries that share that head: GROUP heads for each of TOKENS tokens.
tile.kernel @decode<T: type, KV: type, O: type, RAGGED: int = 0, GROUP: int, ROWS: int,
                    BR: int, BD: int, BK: int, SEQUENCES: size, TOKENS: size, HEADS: size,
                    KV_HEADS: size, D: size, PAGES: size, PAGE: size, ENTRIES: size>(
    %queries: !Queries, %keys: !Pool, %values: !Pool, %table: !Table, %starts: !Starts,
    %lengths: !Lengths, %sinks: !Sinks, %output: !Output, %logs: !Logs,
    %scale: f32, %value_scale: f32, %cap: f32, %window: i32) {
  tile.for_tiles (%sequence, %kv_head, %first) over [SEQUENCES, KV_HEADS, ROWS] step [1, 1, BR] {
    %c0 = tile.constant 0 : index
    %row, %entry, %length = func.call @locate_pages(%table, %starts, %lengths, %sequence)
        : (!Table, !Starts, !Lengths, index) -> (index, index, index)
    %q_tokens, %q_heads, %q_columns = func.call @locate_elements(%first, %kv_head)
        : (index, index) -> (!Places, !Places, !Places)
    %q = tile.gather %queries[%sequence, %q_tokens, %q_heads, %q_columns
                              : index, !Places, !Places, !Places] : !Queries -> !Rows

    // The new tokens are the sequence's last. Each sees a window that ends at itself.
    %token_count = tile.size TOKENS
    %past = tile.sub %length, %token_count : index
    %one = tile.constant 1 : i32
    %reach = tile.sub %window, %one : i32
    %wide_reach = tile.convert %reach : i32 to index
    %begin = tile.sub %past, %wide_reach : index
    %own_tokens, %own_heads = func.call @locate_rows(%first, %kv_head)
        : (index, index) -> (!Numbers, !Numbers)
    %narrow_past = tile.convert %past : index to i32
    %pasts = tile.splat %narrow_past : !Numbers
    %reaches = tile.splat %reach : !Numbers
    %origins = tile.constant 0 : !Numbers
    %latest = tile.add %pasts, %own_tokens : !Numbers
    %unheld = tile.sub %latest, %reaches : !Numbers
    %earliest = tile.max %unheld, %origins : !Numbers

    %ks = tile.paged_iterator %keys[%kv_head, %begin, %c0] through %table[%row, %entry]
        until %length : !Pool, !Table -> !Pages
    %vs = tile.paged_iterator %values[%kv_head, %begin, %c0] through %table[%row, %entry]
        until %length : !Pool, !Table -> !Pages
    %no_sum = tile.constant 0 : !Sum
    %no_total = tile.constant 0 : !Each
    // Finite, so that two of them have a difference.
    %no_peak = tile.constant -3.0e38 : !Each
    %sum, %peak, %total = tile.fold (%ki = %ks : !Pages, %vi = %vs : !Pages)
        init (%o = %no_sum : !Sum, %m = %no_peak : !Each, %l = %no_total : !Each) {
      %position = tile.positions %ki : !Pages -> !Line
      %no = tile.constant 0 : i1
      %next_o, %next_m, %next_l = func.call @attend(%q, %ki, %vi, %position, %earliest, %latest, %no, %scale, %cap, %o, %m, %l)
          : (!Rows, !Pages, !Pages, !Line, !Numbers, !Numbers, i1, f32, f32, !Sum, !Each, !Each) -> (!Sum, !Each, !Each)
      tile.yield %next_o, %next_m, %next_l : !Sum, !Each, !Each
    } merge (%o1, %m1, %l1, %o2, %m2, %l2) {
      %m = tile.max %m1, %m2 : !Each
      %old_o, %old_l = func.call @rescale(%o1, %l1, %m1, %m)
          : (!Sum, !Each, !Each, !Each) -> (!Sum, !Each)
      %fall = tile.sub %m2, %m : !Each
      %factor = tile.exp2 %fall : !Each
      %factors = tile.broadcast %factor along 1 : !Each to !Sum
      %o = tile.fma %o2, %factors, %old_o : !Sum
      %l = tile.fma %l2, %factor, %old_l : !Each
      tile.yield %o, %m, %l : !Sum, !Each, !Each
    }

    %tokens, %heads = func.call @locate_rows(%first, %kv_head) : (index, index) -> (!Numbers, !Numbers)
    %no_sink = tile.constant -inf : f32
    %sink = tile.gather %sinks[%heads : !Numbers] fill %no_sink : !Sinks -> !Each
    %result, %log = func.call @finish(%sum, %peak, %total, %sink, %value_scale)
        : (!Sum, !Each, !Each, !Each, f32) -> (!Out, !Each)
    %o_tokens, %o_heads, %o_columns = func.call @locate_elements(%first, %kv_head)
        : (index, index) -> (!Places, !Places, !Places)
    tile.scatter %result, %output[%sequence, %o_tokens, %o_heads, %o_columns
                                  : index, !Places, !Places, !Places] : !Out, !Output
    tile.scatter %log, %logs[%sequence, %tokens, %heads : index, !Numbers, !Numbers] : !Each, !Logs
  }
}

// Entries %sequence and the next of a list of starts, held in order within %limit.
func.func @get_range(%starts: !Starts, %sequence: index, %limit: index) -> (index, index) {
  %c0 = tile.constant 0 : index
  %c1 = tile.constant 1 : index
  %after = tile.add %sequence, %c1 : index
  %narrow_start = tile.load %starts[%sequence] : !Starts -> i32
  %narrow_end = tile.load %starts[%after] : !Starts -> i32
  %given_start = tile.convert %narrow_start : i32 to index
  %given_end = tile.convert %narrow_end : i32 to index
  %low_start = tile.min %given_start, %limit : index
  %start = tile.max %low_start, %c0 : index
  %low_end = tile.min %given_end, %limit : index
  %end = tile.max %low_end, %start : index
  return %start, %end : index, index
}

// %first and the numbers after it, but none above %most.
func.func @count_up(%first: index, %most: index) -> !Numbers {
  %held = tile.min %first, %most : index
  %narrow_first = tile.convert %held : index to i32
  %narrow_most = tile.convert %most : index to i32
  %firsts = tile.splat %narrow_first : !Numbers
  %mosts = tile.splat %narrow_most : !Numbers
  %counts = tile.iota 0 : !Numbers
  %all = tile.add %firsts, %counts : !Numbers
  %numbers = tile.min %all, %mosts : !Numbers
  return %numbers : !Numbers
}

// Takes in the positions from %at on. All rows see those from %clear up to %clear_end.
func.func @attend_all(%q: !Rows, %ks: !Pages, %vs: !Pages, %at: index, %clear: index, %clear_end: index,
                      %earliest: !Numbers, %latest: !Numbers, %scale: f32, %cap: f32) -> (!Sum, !Each, !Each) {
  %no_sum = tile.constant 0 : !Sum
  %no_total = tile.constant 0 : !Each
  %no_peak = tile.constant -3.0e38 : !Each
  %first = tile.convert %at : index to i32
  %low = tile.convert %clear : index to i32
  %high = tile.convert %clear_end : index to i32
  %sum, %peak, %total, %last = tile.fold (%vi = %vs : !Pages, %ki = %ks : !Pages)
      init (%o = %no_sum : !Sum, %m = %no_peak : !Each, %l = %no_total : !Each, %from = %first : i32) {
    %step = tile.constant BK : i32
    %to = tile.add %from, %step : i32
    %starts_clear = tile.compare ge %from, %low : i32
    %ends_clear = tile.compare le %to, %high : i32
    %is_clear = tile.and %starts_clear, %ends_clear : i1
    %froms = tile.splat %from : !Line
    %counts = tile.iota 0 : !Line
    %position = tile.add %froms, %counts : !Line
    %next_o, %next_m, %next_l = func.call @attend(%q, %ki, %vi, %position, %earliest, %latest, %is_clear, %scale, %cap, %o, %m, %l)
        : (!Rows, !Pages, !Pages, !Line, !Numbers, !Numbers, i1, f32, f32, !Sum, !Each, !Each) -> (!Sum, !Each, !Each)
    tile.yield %next_o, %next_m, %next_l, %to : !Sum, !Each, !Each, i32
  }
  return %sum, %peak, %total : !Sum, !Each, !Each
}

// Many new tokens of each sequence. A work tile is BR tokens of one head. Unless
// PAGED, the pool is one page, and %starts has each sequence's first row there.
// %pairs is empty, and only gives the number of sequences times heads.
tile.kernel @prefill<T: type, KV: type, O: type, PAGED: int = 0, RAGGED: int = 0, GROUP: int, BR: int, BD: int, BK: int,
                     SEQUENCES: size, PAIRS: size, TOKENS: size, HEADS: size, KV_HEADS: size, D: size, PAGES: size, PAGE: size,
                     ENTRIES: size>(
    %queries: !Prompts, %keys: !Pool, %values: !Pool, %table: !Table, %starts: !Starts,
    %lengths: !Lengths, %sinks: !Sinks, %output: !Results, %logs: !tile.view<? x TOKENS x f32>,
    %scale: f32, %value_scale: f32, %cap: f32, %window: i32,
    %query_starts: !Starts, %pairs: !tile.view<? x PAIRS x i32>, %lookahead: i32) {
  tile.for_tiles (%pair, %first) over [PAIRS, TOKENS] step [1, BR] {
    %c0 = tile.constant 0 : index
    %c1 = tile.constant 1 : index
    %height = tile.constant BR : index
    %heads = tile.size HEADS
    %group = tile.constant GROUP : index
    %tokens = tile.size TOKENS
    %sequence = tile.div %pair, %heads : index
    %any_head = tile.rem %pair, %heads : index
    %head = tile.max %any_head, %c0 : index
    %kv_head = tile.div %head, %group : index
    %start, %end = func.call @get_range(%query_starts, %sequence, %tokens) : (!Starts, index, index) -> (index, index)
    %count = tile.sub %end, %start : index
    %spare = tile.sub %height, %c1 : index
    %padded = tile.add %count, %spare : index
    %blocks = tile.div %padded, %height : index
    tile.row_extent %blocks {grows}

    %any_top = tile.add %start, %first : index
    %top = tile.max %any_top, %c0 : index
    %q = tile.load %queries[%head, %top, %c0] : !Prompts -> !Rows

    // Positions count from %base. A token sees those from %window - 1 before its own
    // to %lookahead after.
    %is_paged = tile.constant PAGED : i1
    %row, %entry, %base, %limit = scf.if %is_paged -> (index, index, index, index) {
      %own_row, %own_entry, %length = func.call @locate_pages(%table, %starts, %lengths, %sequence)
          : (!Table, !Starts, !Lengths, index) -> (index, index, index)
      %most = tile.constant 1073741824 : index
      %some = tile.max %length, %c0 : index
      %held = tile.min %some, %most : index
      scf.yield %own_row, %own_entry, %c0, %held : index, index, index, index
    } else {
      %rows = tile.size PAGE
      %low, %high = func.call @get_range(%starts, %sequence, %rows) : (!Starts, index, index) -> (index, index)
      scf.yield %c0, %c0, %low, %high : index, index, index, index
    }
    %wide_window = tile.convert %window : i32 to index
    %reach = tile.sub %wide_window, %c1 : index
    %ahead = tile.convert %lookahead : i32 to index
    %past = tile.sub %limit, %count : index
    %own = tile.add %past, %first : index
    %lowest = tile.sub %own, %reach : index
    %begin = tile.max %lowest, %base : index
    %highest = tile.add %own, %ahead : index
    %beyond = tile.add %highest, %height : index
    %stop = tile.min %beyond, %limit : index
    %clear = tile.add %lowest, %spare : index
    %after_highest = tile.add %highest, %c1 : index
    %clear_end = tile.min %after_highest, %limit : index

    %last = tile.sub %limit, %c1 : index
    %latest = func.call @count_up(%highest, %last) : (index, index) -> !Numbers
    %earliest = func.call @count_up(%lowest, %limit) : (index, index) -> !Numbers
    %sum, %peak, %total = scf.if %is_paged -> (!Sum, !Each, !Each) {
      %ks = tile.paged_iterator %keys[%kv_head, %begin, %c0] through %table[%row, %entry]
          until %stop : !Pool, !Table -> !Pages
      %vs = tile.paged_iterator %values[%kv_head, %begin, %c0] through %table[%row, %entry]
          until %stop : !Pool, !Table -> !Pages
      %o, %m, %l = func.call @attend_all(%q, %ks, %vs, %begin, %clear, %clear_end, %earliest, %latest, %scale, %cap)
          : (!Rows, !Pages, !Pages, index, index, index, !Numbers, !Numbers, f32, f32) -> (!Sum, !Each, !Each)
      scf.yield %o, %m, %l : !Sum, !Each, !Each
    } else {
      // Another sequence's keys are masked, but a NaN among its values would show.
      %ks = tile.iterator %keys[%kv_head, %c0, %begin, %c0] along 2 : !Pool -> !Pages
      %vs = tile.iterator %values[%kv_head, %c0, %begin, %c0] along 2 until %stop : !Pool -> !Pages
      %o, %m, %l = func.call @attend_all(%q, %ks, %vs, %begin, %clear, %clear_end, %earliest, %latest, %scale, %cap)
          : (!Rows, !Pages, !Pages, index, index, index, !Numbers, !Numbers, f32, f32) -> (!Sum, !Each, !Each)
      scf.yield %o, %m, %l : !Sum, !Each, !Each
    }

    %no_sink = tile.constant -inf : f32
    %own_sink = tile.load %sinks[%head] fill %no_sink : !Sinks -> f32
    %sink = tile.splat %own_sink : !Each
    %result, %log = func.call @finish(%sum, %peak, %total, %sink, %value_scale)
        : (!Sum, !Each, !Each, !Each, f32) -> (!Out, !Each)
    tile.store %result, %output[%head, %top, %c0] until %end : !Out, !Results
    tile.store %log, %logs[%head, %top] until %end : !Each, !tile.view<? x TOKENS x f32>
  }
}
