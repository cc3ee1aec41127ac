// SPDX-License-Identifier: Apache-2.0
#include "keelson/meta/quantity.h"

#include <map>
#include <random>

#include "absl/strings/str_split.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

Quantity Amount(std::string_view text) { return Ok(Quantity::Parse(text)); }

TEST_CASE("a quantity is rewritten as kube-apiserver rewrites it") {
  const std::map<std::string, std::string> cases = absl::StrSplit(
      "00=0 0.0=0 0Ki=0 0e3=0 -0=0 .=0 +=0 k=0 e3=0 .5=500m 1.5=1500m 0.123=123m 0.001=1m 1000=1k "
      "1000m=1 1024Ki=1Mi 08Ki=8Ki +8Ki=8Ki 1.5Gi=1536Mi -1.5Gi=-1536Mi 1.0Gi=1Gi 0.5Ki=512 "
      "0.1Ki=102400m 1.1Ki=1126400m 0.001Ki=1024m 1e4=10e3 1e-4=100e-6 1e100=10e99 1e1000=10e999 "
      "1000e18=1e21 +1Pi=1Pi 8Ei=9223372036854775807 100Ei=9223372036854775807 "
      "-9Ei=-9223372036854775807 +1234567890123456789=1234567890123456789 0.1n=1n -0.1n=-1n "
      "1e-10=1e-9 1e-100=1e-9 1.0000000001=1000000001n 0.0000000000001Ki=1n",
      absl::ByAnyChar(" ="));
  for (const auto& [text, canonical] : cases) {
    CAPTURE(text);
    CHECK(Amount(text).ToString() == canonical);
  }
  CHECK(Amount(" 1 ").ToString() == "1");
}

TEST_CASE("a quantity keeps its text where kube-apiserver keeps it, until it changes") {
  const std::vector<std::string> cases = absl::StrSplit(
      "+1 +1Ki 01 -01 001k 1. 1.k 1.500 1.234 1.234k 01.234 1.234567 1001m 1024 1023Ki 8Ki +9Ki "
      "1E3 1e+3 1e03 1e0 1e-3 12e6 1.234E6 1E 7Ei +11Ti 1001E 1e30 9223372036854775808 +1n 1u "
      "+123456789012345678 123456789012345678901234567890",
      ' ');
  for (const std::string& text : cases) CHECK(Amount(text).ToString() == text);
  CHECK((Amount("1.500") * 1).ToString() == "1500m");
}

TEST_CASE("an amount past the last suffix keeps its size") {
  CHECK(Amount("1000E").ToString() == "1e21");
  CHECK((Amount("4Ei") * 2).ToString() == "9223372036854775808");
}

TEST_CASE("a malformed or enormous quantity is refused") {
  for (const char* text : {"", "1K", "1ki", "1mi", "1e", "1e1.5", "1.2.3", "1Kib", "1e3k", "1 k",
                           "1e+-3", "1e1024", "1e2147483647", "1e99999999999999999999"}) {
    CAPTURE(text);
    CHECK(IsBadRequest(Quantity::Parse(text).status()));
  }
  CHECK(IsBadRequest(Quantity::Parse("0." + std::string(1 << 20, '1')).status()));
  CHECK(Amount("1e-2147483647") == Amount("1n"));
  CHECK(Amount("0e2147483647") == Quantity());
}

TEST_CASE("quantity arithmetic is exact, and keeps the format of the first amount") {
  CHECK((Amount("0.1") + Amount("0.2")).ToString() == "300m");
  CHECK((Quantity() + Amount("1Gi") - Amount("512Mi")).ToString() == "512Mi");
  CHECK((Amount("1k") - Amount("1Ki")).ToString() == "-24");
  CHECK(Amount("1e900") + Amount("1n") - Amount("1e900") == Amount("1n"));
  CHECK((Quantity(INT64_MIN) * INT64_MIN).ToString() == "85070591730234615865843651857942052864");
  Quantity twice = Amount("-1500m");
  twice += twice;
  CHECK(twice == Quantity(-3));
}

TEST_CASE("a quantity as an integer rounds away from zero and saturates") {
  CHECK(Amount("1n").Value() == 1);
  CHECK(Amount("-1001m").Value() == -2);
  CHECK(Amount("999.5").Value() == 1000);
  CHECK(Amount("1500u").MilliValue() == 2);
  CHECK(Amount("1500u").RoundedUp(3).ToString() == "2m");
  CHECK(Amount("1Gi").Value() == 1 << 30);
  CHECK(Amount("9223372036854775808").Value() == INT64_MAX);
  CHECK(Amount("-1e100").MilliValue() == INT64_MIN);
}

TEST_CASE("random quantities agree with integers, and survive their message") {
  std::mt19937_64 random(4);
  const auto draw = [&] {
    auto number = static_cast<std::int64_t>(random() % 2001) - 1000;
    const std::int64_t step = random() % 2 == 0 ? 10 : 32;
    for (auto count = random() % 9; count > 0; --count) number *= step;
    return number;
  };
  for (int i = 0; i < 2000; ++i) {
    const std::int64_t a = draw();
    const std::int64_t b = draw();
    const auto format = static_cast<Quantity::Format>(i % 3);
    const Quantity x = Quantity::FromMilli(a, format);
    const Quantity y = Quantity::FromMilli(b);
    const Quantity whole(a, format);
    CAPTURE(a, b, x, whole);
    REQUIRE((x + y).MilliValue() == a + b);
    REQUIRE((x - y).MilliValue() == a - b);
    REQUIRE((x * (b % 1000)).MilliValue() == a * (b % 1000));
    REQUIRE(((x <=> y) == (a <=> b)));
    REQUIRE(Ok(Quantity::From(x.ToMessage())) == x);
    REQUIRE(Ok(Quantity::From(whole.ToMessage())).Value() == a);
  }
}

}  // namespace
}  // namespace keelson::test
