// SPDX-License-Identifier: Apache-2.0
//
// A User in the messages that name one: a UserInfo, and the spec of a SubjectAccessReview or of a
// CertificateSigningRequest.
#pragma once

#include "keelson/meta/user.h"

namespace keelson::api {

template <typename Message>
User UserIn(const Message& message) {
  User user{.uid = message.uid(), .groups = {message.groups().begin(), message.groups().end()}};
  if constexpr (requires { message.username(); }) {
    user.name = message.username();
  } else {
    user.name = message.user();
  }
  for (const auto& [key, values] : message.extra()) {
    user.extra[key].assign(values.items().begin(), values.items().end());
  }
  return user;
}

// Nothing stays of the user that the message named before.
template <typename Message>
void SetUser(const User& user, Message& message) {
  if constexpr (requires { message.username(); }) {
    message.set_username(user.name);
  } else {
    message.set_user(user.name);
  }
  message.set_uid(user.uid);
  message.mutable_groups()->Assign(user.groups.begin(), user.groups.end());
  message.clear_extra();
  for (const auto& [key, values] : user.extra) {
    (*message.mutable_extra())[key].mutable_items()->Add(values.begin(), values.end());
  }
}

}  // namespace keelson::api
