// What a Llama needs beside the library's products and attention.

!Matrix = !tile.view<M x N x bf16>
!Numbers = !tile.view<M x i32>

// y[m] = table[rows[m]]: embeddings, or the last token of each prompt.
tile.kernel @take_rows<O: type, BN: int, M: size, N: size>(
    %table: !tile.view<? x N x bf16>, %rows: !Numbers, %y: !tile.view<M x N x O>) {
  tile.for_tiles (%m, %n) over [M, N] step [1, BN] {
    %narrow = tile.load %rows[%m] : !Numbers -> i32
    %row = tile.convert %narrow : i32 to index
    %part = tile.load %table[%row, %n] : !tile.view<? x N x bf16> -> !tile.tile<BN x bf16>
    %out = tile.convert %part : !tile.tile<BN x bf16> to !tile.tile<BN x O>
    tile.store %out, %y[%m, %n] : !tile.tile<BN x O>, !tile.view<M x N x O>
  }
}

!Row = !tile.tile<BN x bf16>
!WideRow = !tile.tile<BN x f32>

tile.kernel @normalize<BN: int covers N, M: size, N: size>(
    %x: !tile.view<M x N x f32>, %weight: !tile.view<N x bf16>, %y: !Matrix, %epsilon: f32) {
  tile.for_tiles (%m) over [M] step [1] {
    %c0 = tile.constant 0 : index
    %values = tile.load %x[%m, %c0] : !tile.view<M x N x f32> -> !WideRow
    %stored_weights = tile.load %weight[%c0] : !tile.view<N x bf16> -> !Row
    %squares = tile.mul %values, %values : !WideRow
    %sum = tile.reduce add %squares along 0 : !WideRow to f32
    %length = tile.size N
    %count = tile.convert %length : index to f32
    %mean = tile.div %sum, %count : f32
    %padded = tile.add %mean, %epsilon : f32
    %scale = tile.rsqrt %padded : f32
    %scales = tile.splat %scale : !WideRow
    %weights = tile.convert %stored_weights : !Row to !WideRow
    %normal = tile.mul %values, %scales : !WideRow
    %result = tile.mul %normal, %weights : !WideRow
    %out = tile.convert %result : !WideRow to !Row
    tile.store %out, %y[%m, %c0] : !Row, !Matrix
  }
}

// A head is given as its two halves.
!Heads = !tile.view<M x ? x 2 x HALF x bf16>
!Projected = !tile.view<M x ALL x 2 x HALF x bf16>
!Cache = !tile.view<PAGES x PAGE x KV_HEADS x 2 x HALF x bf16>
!Table = !tile.view<? x ? x i32>
!Halves = !tile.tile<BH x 1 x BD x bf16>
!WideHalves = !tile.tile<BH x 1 x BD x f32>
!Angles = !tile.tile<BD x f32>

func.func @spread(%angles: !Angles) -> !WideHalves {
  %thin = tile.broadcast %angles along 0 : !Angles to !tile.tile<1 x BD x f32>
  %wide = tile.broadcast %thin along 0 : !tile.tile<1 x BD x f32> to !WideHalves
  return %wide : !WideHalves
}

// Turns each token's queries and keys by its position, and puts its keys and values in
// the cache. The heads of all three stand in one row. Each tile is stored to all three,
// and a view drops the heads that lie outside it.
tile.kernel @rotate<HEADS: int, BH: int, BD: int covers HALF, M: size, ALL: size, HALF: size, PAGES: size, PAGE: size,
                    KV_HEADS: size>(
    %x: !Projected, %frequencies: !tile.view<HALF x f32>, %sequences: !Numbers, %lengths: !Numbers, %table: !Table,
    %queries: !Heads, %keys: !Cache, %values: !Cache) {
  tile.for_tiles (%m, %head) over [M, ALL] step [1, BH] {
    %c0 = tile.constant 0 : index
    %c1 = tile.constant 1 : index
    %low = tile.load %x[%m, %head, %c0, %c0] : !Projected -> !Halves
    %high = tile.load %x[%m, %head, %c1, %c0] : !Projected -> !Halves
    %rates = tile.load %frequencies[%c0] : !tile.view<HALF x f32> -> !Angles
    %narrow_sequence = tile.load %sequences[%m] : !Numbers -> i32
    %narrow_length = tile.load %lengths[%m] : !Numbers -> i32
    %sequence = tile.convert %narrow_sequence : i32 to index
    %length = tile.convert %narrow_length : i32 to index
    %position = tile.sub %length, %c1 : index
    %page_size = tile.size PAGE
    %entry = tile.div %position, %page_size : index
    %row = tile.rem %position, %page_size : index
    %narrow_page = tile.load %table[%sequence, %entry] : !Table -> i32
    %page = tile.convert %narrow_page : i32 to index

    %turns = tile.convert %position : index to f32
    %all_turns = tile.splat %turns : !Angles
    %angles = tile.mul %rates, %all_turns : !Angles
    %cosine = tile.cos %angles : !Angles
    %sine = tile.sin %angles : !Angles
    %cosines = func.call @spread(%cosine) : (!Angles) -> !WideHalves
    %sines = func.call @spread(%sine) : (!Angles) -> !WideHalves
    %u = tile.convert %low : !Halves to !WideHalves
    %v = tile.convert %high : !Halves to !WideHalves
    %u_cos = tile.mul %u, %cosines : !WideHalves
    %v_sin = tile.mul %v, %sines : !WideHalves
    %new_u = tile.sub %u_cos, %v_sin : !WideHalves
    %u_sin = tile.mul %u, %sines : !WideHalves
    %new_v = tile.fma %v, %cosines, %u_sin : !WideHalves
    %new_low = tile.convert %new_u : !WideHalves to !Halves
    %new_high = tile.convert %new_v : !WideHalves to !Halves

    %query_heads = tile.constant HEADS : index
    %kv_heads = tile.size KV_HEADS
    %key = tile.sub %head, %query_heads : index
    %value = tile.sub %key, %kv_heads : index
    tile.store %new_low, %queries[%m, %head, %c0, %c0] : !Halves, !Heads
    tile.store %new_high, %queries[%m, %head, %c1, %c0] : !Halves, !Heads
    tile.store %new_low, %keys[%page, %row, %key, %c0, %c0] : !Halves, !Cache
    tile.store %new_high, %keys[%page, %row, %key, %c1, %c0] : !Halves, !Cache
    tile.store %low, %values[%page, %row, %value, %c0, %c0] : !Halves, !Cache
    tile.store %high, %values[%page, %row, %value, %c1, %c0] : !Halves, !Cache
  }
}

!Logits = !tile.view<M x N x f32>
!Bits = !tile.tile<BN x i32>
!Ranks = !tile.tile<BN x i64>

// Appends each sequence's likeliest token to it, the first of equals. A rank has the
// logit's order above, less the token.
tile.kernel @pick<BN: int, M: size, N: size>(%logits: !Logits, %tokens: !Numbers, %lengths: !Numbers, %history: !Table) {
  tile.for_tiles (%m) over [M] step [1] {
    %c0 = tile.constant 0 : index
    %least = tile.constant -inf : f32
    %ls = tile.iterator %logits[%m, %c0] along 1 fill %least : !Logits -> !tile.iterator<BN x f32>
    %none = tile.constant -9223372036854775807 : i64
    %steps = tile.step_count %ls : !tile.iterator<BN x f32>
    %best = tile.fold (%li = %ls : !tile.iterator<BN x f32>) init (%so_far = %none : i64) {
      %values = tile.load_window %li : !WideRow
      %bits = tile.bitcast %values : !WideRow to !Bits
      %zeros = tile.constant 0 : !Bits
      %magnitude = tile.constant 2147483647 : !Bits
      %is_negative = tile.compare lt %bits, %zeros : !Bits
      %flipped = tile.xor %bits, %magnitude : !Bits
      %order = tile.select %is_negative, %flipped, %bits : !Bits
      %wide = tile.convert %order : !Bits to !Ranks
      %above = tile.constant 4294967296 : !Ranks
      %upper = tile.mul %wide, %above : !Ranks

      %left = tile.step_count %li : !tile.iterator<BN x f32>
      %done = tile.sub %steps, %left : index
      %width = tile.constant BN : index
      %first = tile.mul %done, %width : index
      %wide_first = tile.convert %first : index to i64
      %firsts = tile.splat %wide_first : !Ranks
      %counts = tile.iota 0 : !Ranks
      %candidates = tile.add %firsts, %counts : !Ranks
      %ranks = tile.sub %upper, %candidates : !Ranks
      %top = tile.reduce max %ranks along 0 : !Ranks to i64
      %next = tile.max %so_far, %top : i64
      tile.yield %next : i64
    } merge (%p, %q) {
      %both = tile.max %p, %q : i64
      tile.yield %both : i64
    }
    %negated = tile.neg %best : i64
    %lower = tile.constant 4294967295 : i64
    %wide_token = tile.and %negated, %lower : i64
    %token = tile.convert %wide_token : i64 to i32
    %length = tile.load %lengths[%m] : !Numbers -> i32
    %place = tile.convert %length : i32 to index
    %one = tile.constant 1 : i32
    %longer = tile.add %length, %one : i32
    tile.store %token, %tokens[%m] : i32, !Numbers
    tile.store %token, %history[%m, %place] : i32, !Table
    tile.store %longer, %lengths[%m] : i32, !Numbers
  }
}

func.func @stir(%bits: !Bits, %factor: i32) -> !Bits {
  %shift = tile.constant 15 : !Bits
  %high = tile.shr %bits, %shift : !Bits
  %mixed = tile.xor %bits, %high : !Bits
  %factors = tile.splat %factor : !Bits
  %stirred = tile.mul %mixed, %factors : !Bits
  return %stirred : !Bits
}

// Words with the bits of %base, and random ones where %mask has them.
tile.kernel @randomize<BN: int, N: size>(%words: !tile.view<N x i32>, %seed: i32, %mask: i32, %base: i32) {
  tile.for_tiles (%n) over [N] step [BN] {
    %first = tile.convert %n : index to i32
    %start = tile.add %first, %seed : i32
    %starts = tile.splat %start : !Bits
    %counts = tile.iota 0 : !Bits
    %numbers = tile.add %starts, %counts : !Bits
    %odd = tile.constant 739982445 : i32
    %once = func.call @stir(%numbers, %odd) : (!Bits, i32) -> !Bits
    %twice = func.call @stir(%once, %odd) : (!Bits, i32) -> !Bits
    %thrice = func.call @stir(%twice, %odd) : (!Bits, i32) -> !Bits
    %one = tile.constant 1 : i32
    %random = func.call @stir(%thrice, %one) : (!Bits, i32) -> !Bits
    %masks = tile.splat %mask : !Bits
    %bases = tile.splat %base : !Bits
    %kept = tile.and %random, %masks : !Bits
    %result = tile.or %kept, %bases : !Bits
    tile.store %result, %words[%n] : !Bits, !tile.view<N x i32>
  }
}
