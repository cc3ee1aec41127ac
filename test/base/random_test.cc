// SPDX-License-Identifier: Apache-2.0
#include "base/random.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <thread>
#include <vector>

#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("UIDs are version 4 UUIDs that differ within and between threads") {
  std::vector<std::string> uids(1000);
  {
    const std::jthread other([&] { std::generate(uids.begin(), uids.begin() + 500, RandomUid); });
    std::generate(uids.begin() + 500, uids.end(), RandomUid);
  }
  CHECK(std::set(uids.begin(), uids.end()).size() == uids.size());
  std::string shape = uids.front();
  CHECK(shape[14] == '4');
  CHECK(std::string_view("89ab").find(shape[19]) != std::string_view::npos);
  std::ranges::replace_if(shape, [](unsigned char c) { return std::isxdigit(c) != 0; }, 'x');
  CHECK(shape == "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx");
}

TEST_CASE("name suffixes use the whole alphabet of Kubernetes and nothing else") {
  CHECK(RandomSuffix().size() == 5);
  const std::string sample = RandomSuffix(5000);
  const std::set<char> used(sample.begin(), sample.end());
  CHECK(std::string(used.begin(), used.end()) == "2456789bcdfghjklmnpqrstvwxz");
}

}  // namespace
}  // namespace keelson::test
