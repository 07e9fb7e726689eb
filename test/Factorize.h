#ifndef TILEJIT_TEST_FACTORIZE_H
#define TILEJIT_TEST_FACTORIZE_H

#include <cstdint>
#include <vector>

inline std::vector<int64_t> factorize(int64_t number) {
  std::vector<int64_t> primes;
  for (int64_t prime = 2; number > 1; ++prime)
    for (; number % prime == 0; number /= prime)
      primes.push_back(prime);
  return primes;
}

#endif // TILEJIT_TEST_FACTORIZE_H
