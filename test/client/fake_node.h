// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>

#include "keelson/http/message.h"

namespace keelson::test {

// Plays a kubelet, and also an API server's part for a pod's subresources. It speaks WebSocket, and
// as much SPDY as kube-apiserver needs when it translates v5.channel.k8s.io.
//
// A log has a line for each parameter of its request, in order of name. The commands are:
//   exit CODE WORD...   writes the words to its output and "warned" to its error
//   cat                 copies its input, and each new size of its terminal; so does an attach
//   head                copies the first piece of its input
// Port 80 echoes until it gets "bye". Nothing listens on any other.
std::shared_ptr<http::Handler> MakeFakeNode();

}  // namespace keelson::test
