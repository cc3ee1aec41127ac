// SPDX-License-Identifier: Apache-2.0
//
// Real containers, on containerd or another runtime that serves CRI v1. See docs/node.md.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "keelson/node/runtime.h"

namespace keelson::node {

struct CriRuntimeOptions {
  // A Unix socket: an absolute path, with or without "unix://" before it.
  std::string endpoint = "unix:///run/containerd/containerd.sock";
  // Labels what is made, so that only that is listed, and ever removed. Use the node's name.
  std::string owner;
  // The control group that containers go below. If empty, the runtime chooses.
  //
  // Where the runtime leaves its groups to systemd, this is a slice: "system.slice" if empty, and a
  // path such as "/pods/web" stands for "pods-web.slice".
  std::string cgroup_parent;
  // An absolute path, where each container's output goes to the file UID_CONTAINER_RESTARTS.log,
  // until the container is removed. The files, and the directory if it has to be made, are for this
  // user alone. If empty, output is discarded.
  std::string log_directory = "/var/lib/keelson-node/logs";

  // For each call other than a pull.
  absl::Duration timeout = absl::Minutes(2);

  // A log that has grown to this size is renamed to NAME.1, in place of the one before. ListPods
  // sees to that, which the agent calls every second.
  std::int64_t log_file_bytes = 10 << 20;
};

// Does no I/O: calls are Unavailable while nothing serves the socket, and work again once
// something does. The runtime must see the same file system as this process.
//
// The sandbox's image, and any that someone else's container uses, are listed as pinned.
//
// InvalidArgument: the message names the option.
absl::StatusOr<std::shared_ptr<ContainerRuntime>> MakeCriRuntime(CriRuntimeOptions options);

}  // namespace keelson::node
