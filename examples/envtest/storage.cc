// SPDX-License-Identifier: Apache-2.0
#include "storage.h"

#include <string>

#include "etcd.h"
#include "keelson/base/status_macros.h"
#include "keelson/http/socket_transport.h"
#include "keelson/storage/memory.h"
#include "keelson/storage_sqlite/sqlite.h"

namespace envtest {
namespace {

using namespace keelson;

// kwokctl starts the server without waiting for etcd.
constexpr absl::Duration kEtcdPatience = absl::Seconds(3);

// Empty for a real etcd. Unavailable: nothing listens there.
absl::StatusOr<std::string> AskForDataDirectory(const Context& ctx, const std::string& url) {
  if (!url.starts_with("http://")) return "";
  KEELSON_ASSIGN_OR_RETURN(const auto transport, http::MakeSocketTransport({.url = url}));
  const Context patience = ctx.WithTimeout(kEtcdPatience);
  for (;;) {
    const auto reply = transport->Send(ctx, {.target = kDataDirectoryPath});
    if (reply.ok()) return (*reply)->status() == 200 ? (*reply)->ReadAll(ctx, 4096) : "";
    if (!absl::IsUnavailable(reply.status())) return reply.status();
    if (!patience.Sleep(absl::Milliseconds(2)).ok()) return reply.status();
  }
}

}  // namespace

absl::StatusOr<std::shared_ptr<Storage>> OpenStorage(const Context& ctx,
                                                     const EtcdStorageOptions& etcd) {
  if (etcd.endpoints.empty()) return MakeMemoryStorage();
  const absl::StatusOr<std::string> directory = AskForDataDirectory(ctx, etcd.endpoints.front());
  if (absl::IsUnavailable(directory.status())) {
    etcd.logger.Log(LogLevel::kWarning, "no etcd answers, so objects are kept in memory",
                    {{"url", etcd.endpoints.front()}});
    return MakeMemoryStorage();
  }
  KEELSON_RETURN_IF_ERROR(directory.status());
  if (!directory->empty()) {
    return OpenSqliteStorage({.path = *directory + "/keelson.db", .sync = false});
  }
#ifdef KEELSON_WITH_ETCD
  return OpenEtcdStorage(etcd);
#else
  return absl::UnimplementedError(
      "--etcd-servers names a real etcd, which needs gRPC; use the etcd beside this program");
#endif
}

}  // namespace envtest
