#!/bin/sh
# A legacy server on stdio. It takes a request's id from between `"id":` and the next comma.
reply() { echo '{"jsonrpc":"2.0","id":'"$id,$1}"; }
while read -r line; do
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
    *server/discover*) reply '"error":{"code":-32601,"message":"Method not found"}' ;;
    *'"initialize"'*) reply '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
    *tools/list*) reply '"result":{"tools":TOOLS}' ;;
  esac
done
