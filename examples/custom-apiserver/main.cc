// SPDX-License-Identifier: Apache-2.0
//
// An API server of one kind, Backup, with none of Kubernetes' own kinds linked in.
#include <iostream>
#include <string>

#include "absl/flags/flag.h"
#include "backup.pb.h"
#include "backup_v1beta1.pb.h"
#include "command_line.h"
#include "keelson/base/status_macros.h"
#include "keelson/meta/errors.h"
#include "keelson/server/server.h"

ABSL_FLAG(std::string, listen, "127.0.0.1:8443", "HOST:PORT to serve TLS on; port 0 picks one");
ABSL_FLAG(std::string, kubeconfig, "", "a file to write an administrator's kubeconfig to");

namespace {

using namespace keelson;
using com::example::v1::Backup;
using OldBackup = com::example::v1beta1::Backup;

// backup.proto declares the rules about single fields. This one is about two.
void ValidateBackup(const Backup& backup, FieldErrors& errors) {
  if (backup.spec().schedule() == "Hourly" && backup.spec().copies() < 24) {
    errors.Invalid(FieldPath("spec") / "copies", backup.spec().copies(),
                   "must be at least 24 for an hourly schedule");
  }
}

absl::Status ToOld(const Backup& from, OldBackup& to) {
  to.mutable_spec()->set_spares(from.spec().copies() - 1);
  return absl::OkStatus();
}

absl::Status FromOld(const OldBackup& from, Backup& to) {
  const int spares = from.spec().spares();
  if (spares < 0 || spares > 99) return BadRequestError("spec.spares must be from 0 to 99");
  to.mutable_spec()->set_copies(spares + 1);
  return absl::OkStatus();
}

absl::Status Run(const Context& ctx) {
  const Version<OldBackup, Backup> v1beta1{
      .renames = {{"spec.db", "spec.database"}}, .from_stored = ToOld, .to_stored = FromOld};
  const Resource<Backup> backups{
      .status_subresource = true,
      .validate = ValidateBackup,
      .columns = {{{"Database"}, [](const Backup& b) { return b.spec().database(); }},
                  {{"Schedule"}, [](const Backup& b) { return b.spec().schedule(); }}},
      .fields = {{"spec.database", [](const Backup& b) { return b.spec().database(); }}},
      .versions = {v1beta1}};
  KEELSON_ASSIGN_OR_RETURN(Server server, Server::Create({.resources = {backups}}));
  return server.Serve(ctx, {.address = absl::GetFlag(FLAGS_listen),
                            .kubeconfig = absl::GetFlag(FLAGS_kubeconfig),
                            .on_ready = [](const ServerEndpoint& endpoint) {
                              std::cout << "Serving on " << endpoint.url << '\n' << std::flush;
                            }});
}

}  // namespace

int main(int argc, char** argv) {
  return RunWithFlags(argc, argv, "serves backups.example.com", Run);
}
