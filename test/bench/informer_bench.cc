// SPDX-License-Identifier: Apache-2.0
//
// keelson-informer-bench POD_FILE COUNT
//
// Fills a control plane in this process with copies of a pod, and measures informers of them.
#include <malloc.h>

#include <cstdio>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <thread>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "keelson/api/core/v1/pod.pb.h"
#include "keelson/api/scheme.h"
#include "keelson/controller/informer.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/runtime/codec.h"

namespace keelson {
namespace {

using core::v1::Pod;

double HeapBytesInUse() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

absl::StatusOr<Pod> ReadPod(const std::string& path) {
  const std::ifstream file(path);
  if (!file) return absl::NotFoundError("cannot read " + path);
  std::ostringstream text;
  text << file.rdbuf();
  return Codec(BuiltinScheme()).DecodeAs<Pod>(text.str());
}

absl::Status Measure(const char* label, const Api<Pod>& pods, InformerOptions options) {
  std::optional<Informer<Pod>> informer(std::in_place, pods, std::move(options));
  const absl::Time start = absl::Now();
  absl::Duration to_sync;
  {
    const std::jthread running(
        [&](std::stop_token stop) { informer->Run(Context(std::move(stop))).IgnoreError(); });
    KEELSON_RETURN_IF_ERROR(
        informer->cache().WaitForSync(Context().WithTimeout(absl::Minutes(10))));
    to_sync = absl::Now() - start;
  }
  const auto count = static_cast<double>(informer->cache().size());
  // What its end gives back is its own, whatever the server has allocated to serve it.
  const double with_informer = HeapBytesInUse();
  informer.reset();
  const double bytes = with_informer - HeapBytesInUse();
  std::printf("%-16s %.0f pods: synced in %.3f s (%.1f us each), holds %.1f MiB (%.0f B each)\n",
              label, count, absl::ToDoubleSeconds(to_sync),
              absl::ToDoubleMicroseconds(to_sync) / count, bytes / (1 << 20), bytes / count);
  return absl::OkStatus();
}

absl::Status RunInformerBench(const std::string& pod_file, int count) {
  const Context ctx;
  KEELSON_ASSIGN_OR_RETURN(Pod pod, ReadPod(pod_file));
  KEELSON_ASSIGN_OR_RETURN(Server server, CreateControlPlane());
  KEELSON_RETURN_IF_ERROR(server.WaitUntilReady(ctx));
  const Api<Pod> pods(Client(server.Connect()), "default");
  for (int i = 0; i < count; ++i) {
    pod.mutable_metadata()->set_name("pod-" + std::to_string(i));
    KEELSON_RETURN_IF_ERROR(pods.Create(ctx, pod).status());
  }
  KEELSON_RETURN_IF_ERROR(Measure("whole", pods, {}));
  KEELSON_RETURN_IF_ERROR(Measure("no managedFields", pods, {.transform = DropManagedFields}));
  return Measure("metadata only", pods, {.transform = KeepOnlyMetadata});
}

}  // namespace
}  // namespace keelson

int main(int argc, char** argv) {
  int count = 0;
  if (argc != 3 || !absl::SimpleAtoi(argv[2], &count) || count < 1) {
    std::fputs("usage: keelson-informer-bench POD_FILE COUNT\n", stderr);
    return 2;
  }
  const absl::Status status = keelson::RunInformerBench(argv[1], count);
  if (!status.ok()) std::fprintf(stderr, "%s\n", std::string(status.message()).c_str());
  return status.ok() ? 0 : 1;
}
