// SPDX-License-Identifier: Apache-2.0
//
// Stands in for etcd where only the stand-in for kube-apiserver uses it. It answers the health
// check, and names the folder in which that server keeps its objects.
#include "etcd.h"

#include <filesystem>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "flags.h"
#include "keelson/base/program.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/listener.h"

namespace envtest {
namespace {

using namespace keelson;

// The release that goes with Kubernetes 1.34. kwokctl picks its flags by it.
constexpr char kVersion[] = "etcd Version: 3.6.4+keelson\n";

constexpr char kHelp[] = R"(Stands in for etcd, for keelson's kube-apiserver only.

  --data-dir DIR              where that server keeps its objects
  --listen-client-urls URLS   http:// URLs on which /health is answered

Other flags are ignored.
)";

class Answers final : public http::Handler {
 public:
  explicit Answers(std::string directory) : directory_(std::move(directory)) {}

  http::Response Handle(const Context& /*ctx*/, http::Request request) override {
    const std::string path = request.target.substr(0, request.target.find('?'));
    if (path == kDataDirectoryPath) return {.body = directory_};
    if (path == "/health") {
      return {.headers = {{"Content-Type", "application/json"}},
              .body = R"({"health":"true","reason":""})"};
    }
    return {.status = 404, .body = "keelson's stand-in for etcd does not serve etcd's API\n"};
  }

 private:
  const std::string directory_;
};

absl::StatusOr<std::string> MakeDataDirectory(Flags& flags) {
  const std::string name = flags.TakeLast("name").value_or("default");
  const std::string given = flags.TakeLast("data-dir").value_or(name + ".etcd");
  std::error_code error;
  std::filesystem::path directory = std::filesystem::absolute(given, error);
  if (!error) std::filesystem::create_directories(directory, error);
  if (error) return absl::InvalidArgumentError("--data-dir=" + given + ": " + error.message());
  return directory.string();
}

absl::Status Run(const Context& ctx, std::span<char* const> arguments) {
  KEELSON_ASSIGN_OR_RETURN(Flags flags, Flags::Parse(arguments));
  if (flags.Has("version") || flags.Has("help") || flags.Has("h")) {
    std::cout << (flags.Has("version") ? kVersion : kHelp);
    return absl::OkStatus();
  }
  KEELSON_ASSIGN_OR_RETURN(const std::string directory, MakeDataDirectory(flags));
  std::vector<std::string> urls = flags.TakeList("listen-client-urls");
  if (urls.empty()) urls = {"http://127.0.0.1:2379"};

  std::vector<http::Listener> listeners;
  for (const std::string& url : urls) {
    const std::string scheme = "http://";
    if (!url.starts_with(scheme)) return Unsupported("listen-client-urls=" + url);
    const std::string address = url.substr(0, url.find('/', scheme.size())).substr(scheme.size());
    KEELSON_ASSIGN_OR_RETURN(
        http::Listener listener,
        http::Listener::Create(std::make_shared<Answers>(directory), {.address = address}));
    listeners.push_back(std::move(listener));
  }
  ctx.Sleep(absl::InfiniteDuration()).IgnoreError();
  return absl::OkStatus();
}

}  // namespace
}  // namespace envtest

int main(int argc, char** argv) {
  return keelson::RunProgram(
      [&](const keelson::Context& ctx) { return envtest::Run(ctx, {argv + 1, argv + argc}); });
}
