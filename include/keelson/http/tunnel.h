// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

#include "keelson/base/context.h"
#include "keelson/http/message.h"

namespace keelson::http {

// The server's end of a connection that has left HTTP for another protocol. To accept a request to
// upgrade, answer with status 101, an Upgrade header, and a Tunnel as the stream.
//
// What Read gives goes to the client unframed, and kEnd closes that direction alone. The two
// directions do not wait for each other. The tunnel is destroyed when both have ended, when either
// side breaks, or when the transport stops.
//
// A Listener and the in-process transport carry one; others answer 400 in its place. Calls are made
// as for any Stream, except that Read and Write may come before a wake.
class Tunnel : public Stream {
 public:
  enum class Intake {
    kReady,   // All that was given has been dealt with.
    kBusy,    // Call again on a wake. Until then, nothing more is read from the client.
    kClosed,  // It will take no more.
  };

  // Takes the client's bytes from the front of `in`, without blocking. Unless it is busy, it must
  // take them all. `last` says that the client has closed its direction after them.
  virtual Intake Write(std::string& in, bool last) = 0;
};

}  // namespace keelson::http
