// SPDX-License-Identifier: Apache-2.0
//
// Calls that are answered are tested against etcd, in test/storage_etcd.
#include "keelson/rpc/channel.h"

#include <unistd.h>

#include <filesystem>
#include <string>

#include "keelson/meta/v1/types.pb.h"
#include "support/check.h"

namespace keelson::rpc {
namespace {

TEST_CASE("a call to a server that is not there fails as unavailable") {
  const std::filesystem::path missing =
      std::filesystem::temp_directory_path() / ("keelson-no-socket-" + std::to_string(getpid()));
  Channel channel({.target = "unix:" + missing.string()});
  const Context ctx = Context().WithTimeout(absl::Seconds(30));
  const meta::v1::Status request;
  meta::v1::Status reply;
  CHECK(absl::IsUnavailable(channel.Call(ctx, "/example.Service/Method", request, reply)));
  CHECK(absl::IsUnavailable(channel.Open(ctx, "/example.Service/Stream", request)->Next(reply)));
}

}  // namespace
}  // namespace keelson::rpc
