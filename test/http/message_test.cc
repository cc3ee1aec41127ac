// SPDX-License-Identifier: Apache-2.0
#include "keelson/http/message.h"

#include <random>

#include "keelson/http/url.h"
#include "support/check.h"

namespace keelson::test {
namespace {

TEST_CASE("header names compare without regard to case") {
  http::Headers headers{{"Accept", "a"}, {"Connection", "keep-alive, Upgrade"}, {"ACCEPT", "b"}};
  CHECK(headers.Get("accept") == "a");
  CHECK(headers.GetAll("accept") == std::vector<std::string_view>{"a", "b"});
  CHECK(headers.HasToken("connection", "upgrade"));
  CHECK_FALSE(headers.HasToken("connection", "keep"));

  headers.Set("accept", headers.GetAll("accept").back());
  CHECK(headers.GetAll("Accept") == std::vector<std::string_view>{"b"});
  headers.Remove("aCCEPT");
  CHECK_FALSE(headers.Has("Accept"));
}

TEST_CASE("a target is taken apart and decoded") {
  const auto target = Ok(http::Target::Parse("/a%20b+c?x=1+2%3D3&&flag&x=4&bad=%zz%4"));
  CHECK(target.path == "/a b+c");
  CHECK(target.query ==
        decltype(target.query){{"x", "1 2=3"}, {"flag", ""}, {"x", "4"}, {"bad", "%zz%4"}});
  CHECK(*target.Find("x") == "1 2=3");
  CHECK(target.Find("y") == nullptr);
  for (const char* const bad : {"", "a/b", "*", "/%", "/%4", "/%4g", "/%-1"}) {
    CAPTURE(bad);
    CHECK(absl::IsInvalidArgument(http::Target::Parse(bad).status()));
  }
}

TEST_CASE("any bytes in a target survive encoding") {
  std::mt19937 random(1);
  const auto text = [&random] {
    std::string bytes(random() % 12, '\0');
    for (char& c : bytes) c = static_cast<char>(random());
    return bytes;
  };
  for (int i = 0; i < 500; ++i) {
    const http::Target target{.path = "/" + text(), .query = {{text(), text()}, {text(), text()}}};
    const auto again = Ok(http::Target::Parse(target.ToString()));
    REQUIRE(again.path == target.path);
    REQUIRE(again.query == target.query);
  }
}

TEST_CASE("HOST:PORT is read and written, with IPv6 in brackets") {
  for (const char* const good : {"127.0.0.1:0", "[::1]:65535", ":80", "a.example:443"}) {
    CHECK(Ok(http::HostPort::Parse(good)).ToString() == good);
  }
  CHECK(Ok(http::HostPort::Parse("[fd00::1]:443")).host == "fd00::1");
  for (const char* const bad :
       {"", "a", "a:", "a:65536", "a:-1", "a:1x", "::1:80", "[::1]", "a b:1"}) {
    CAPTURE(bad);
    CHECK(absl::IsInvalidArgument(http::HostPort::Parse(bad).status()));
  }
}

}  // namespace
}  // namespace keelson::test
