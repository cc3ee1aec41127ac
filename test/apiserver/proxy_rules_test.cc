// SPDX-License-Identifier: Apache-2.0
//
// The proxy's rules by themselves. Nothing here dials.
#include "apiserver/proxying/proxy_links.h"
#include "apiserver/proxying/proxy_target.h"
#include "keelson/meta/errors.h"
#include "support/check.h"

namespace keelson::test {
namespace {

std::string JudgeHost(const std::string& host, bool allow_loopback) {
  const auto backend = apiserver::ResolveLocation({.host = host, .allow_loopback = allow_loopback});
  if (IsBadRequest(backend.status())) return "refused";
  return Ok(backend).addresses.front().ToString();
}

TEST_CASE("loopback is refused in every spelling, unless it is allowed") {
  for (const char* host : {"127.0.0.1", "::ffff:127.0.0.1", "::ffff:7f00:1", "127.1", "2130706433",
                           "0x7f.1", "127.000.000.001", "localhost"}) {
    CAPTURE(host);
    CHECK(JudgeHost(host, false) == "refused");
    CHECK(JudgeHost(host, true) == "127.0.0.1:80");
  }
  CHECK(JudgeHost("0:0::1", false) == "refused");
  CHECK(JudgeHost("0:0::1", true) == "[::1]:80");
}

TEST_CASE("link-local, multicast and unspecified addresses are always refused") {
  for (const char* host : {"", "0", "0.0.0.0", "::", "::ffff:0.0.0.0", "169.254.1.1", "0xa9fe0101",
                           "::ffff:169.254.1.1", "::169.254.1.1", "64:ff9b::169.254.1.1", "fe80::1",
                           "fe80::1%1", "224.0.0.1", "239.1.1.1", "ff05::1", "255.255.255.255"}) {
    CAPTURE(host);
    CHECK(JudgeHost(host, true) == "refused");
  }
}

TEST_CASE("other addresses pass, read as Kubernetes reads them") {
  CHECK(JudgeHost("010.0.0.010", false) == "10.0.0.10:80");
  CHECK(JudgeHost("fd00::1", false) == "[fd00::1]:80");
  CHECK(Ok(apiserver::ResolveLocation({.tls = true, .host = "192.0.2.1"})).name.port == 443);
}

apiserver::LinkRule SampleLinkRule() {
  return {.prefix = "/P", .backend_host = "10.1.1.1:80", .proxy_host = "api.example:6443"};
}

TEST_CASE("only absolute paths on the backend's or the proxy's host get the prefix") {
  const apiserver::LinkRule rule = SampleLinkRule();
  CHECK(rule.Apply("/css/a.css") == "/P/css/a.css");
  CHECK(rule.Apply("/Print") == "/P/Print");
  CHECK(rule.Apply("HTTP://10.1.1.1/a/?b#c") == "/P/a/?b#c");
  CHECK(rule.Apply("//10.1.1.1:80/a") == "/P/a");
  CHECK(rule.Apply("https://api.example:6443/a") == "https://api.example:6443/P/a");
  for (const char* link : {"", "a/b", "../a", "?a", "#a", "/P", "/P/a", "//other/a", "mailto:a@b",
                           "http://10.1.1.1:81/a", "http://10.1.1.1.other/a"}) {
    CHECK(rule.Apply(link) == link);
  }
}

TEST_CASE("a page's links are rewritten alike wherever it is cut, and nothing else is") {
  // Each @ is where the prefix belongs.
  const std::string marked =
      "<!DOCTYPE html><title><a href=/t></title><A HREF = '@/a' title=\"src='/b'\" href2=/c>"
      "1 < 2 href=/d <img alt=\">\" src=@/e><br/><form hidden action=\" @/f?g=h\">"
      "<!-- > <a href=\"/i\"> --><script src=\"@/j\">x = '<a href=\"/k\">'</SCRIPT>"
      "<a href><a href=\"\"><a href=\"rel\"><a href=\"@/" +
      std::string(10'000, 'l') + "\"><a href=\"@/unfinished";
  std::string page;
  std::string wanted;
  for (const char c : marked) {
    if (c != '@') page += c;
    wanted += c == '@' ? "/P" : std::string(1, c);
  }
  for (const std::size_t size : {1, 2, 7, 100'000}) {
    apiserver::HtmlLinkRewriter rewriter(SampleLinkRule());
    std::string out;
    for (std::size_t i = 0; i < page.size(); i += size) rewriter.Feed(page.substr(i, size), out);
    rewriter.Finish(out);
    CHECK(out == wanted);
  }
}

}  // namespace
}  // namespace keelson::test
