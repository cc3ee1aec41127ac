// SPDX-License-Identifier: Apache-2.0
//
// Starts a control plane in this process, prints the OpenAPI document of a kind of its own, and
// watches a Pod and an object of that kind being made. It also prints an object whose type comes
// from a CRD.
#include <iostream>
#include <string>

#include "gadget.pb.h"
#include "keelson/base/status_macros.h"
#include "keelson/controlplane/control_plane.h"
#include "keelson/runtime/encoding.h"
#include "lamp_types.h"

using namespace keelson;

absl::Status WatchCreation(const Context& ctx, http::Transport& server, const std::string& path,
                           const std::string& yaml) {
  KEELSON_ASSIGN_OR_RETURN(const auto watch, server.Send(ctx, {.target = path + "?watch=true"}));
  KEELSON_ASSIGN_OR_RETURN(
      const auto created,
      server.Send(ctx, {"POST", path, {{"Content-Type", "application/yaml"}}, yaml}));
  if (created->status() != 201) return absl::UnknownError(created->ReadAll(ctx).value_or("?"));
  std::string event;
  for (bool open = true; open && !event.ends_with('\n');) {
    KEELSON_ASSIGN_OR_RETURN(open, watch->Read(ctx, event));
  }
  std::cout << event;
  return absl::OkStatus();
}

absl::Status Print(const Context& ctx, http::Transport& server, const std::string& path) {
  KEELSON_ASSIGN_OR_RETURN(const auto reply, server.Send(ctx, {.target = path}));
  KEELSON_ASSIGN_OR_RETURN(const std::string body, reply->ReadAll(ctx));
  std::cout << body << '\n';
  return absl::OkStatus();
}

absl::Status Run(const Context& ctx) {
  KEELSON_ASSIGN_OR_RETURN(
      const Server server,
      CreateControlPlane({.server = {.resources = {Resource<consumer::Gadget>()}}}));
  KEELSON_RETURN_IF_ERROR(server.WaitUntilReady(ctx));
  KEELSON_RETURN_IF_ERROR(Print(ctx, *server.Connect(), "/openapi/v3/apis/example.com/v1"));
  KEELSON_RETURN_IF_ERROR(
      WatchCreation(ctx, *server.Connect(), "/api/v1/namespaces/default/pods",
                    "{metadata: {name: web}, spec: {containers: [{name: app, image: web}]}}"));
  return WatchCreation(ctx, *server.Connect(), "/apis/example.com/v1/namespaces/default/gadgets",
                       "{metadata: {name: small}, size: 3}");
}

int main() {
  example_com::v1::Lamp lamp;
  lamp.set_watts(40);
  std::cout << ToJson(lamp) << '\n';

  const absl::Status status = Run(Context().WithTimeout(absl::Seconds(60)));
  if (!status.ok()) std::cerr << status << '\n';
  return status.ok() ? 0 : 1;
}
