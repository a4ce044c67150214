package hosts

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"unsafe"

	"golang.org/x/sys/windows"
)

var getExtendedUDPTable = windows.NewLazySystemDLL("iphlpapi.dll").NewProc("GetExtendedUdpTable")

// listensOnUDP asks the system for its sockets. A datagram would tell nothing, since Go has Windows keep quiet about a
// closed port. Another machine's sockets cannot be listed, so a host beyond loopback is taken to listen.
func listensOnUDP(addr netip.AddrPort) bool {
	if !addr.Addr().IsLoopback() {
		return true
	}
	// A row of the IPv4 table has an address, a port and a process id. One of IPv6 has a scope before the port.
	bound := append(boundUDP(windows.AF_INET, 4, 12), boundUDP(windows.AF_INET6, 16, 28)...)
	return slices.ContainsFunc(bound, func(socket netip.AddrPort) bool {
		return socket.Port() == addr.Port() && (socket.Addr().IsUnspecified() || socket.Addr().Unmap() == addr.Addr())
	})
}

// boundUDP lists the addresses of one family's sockets.
func boundUDP(family uintptr, addressBytes, rowBytes int) (bound []netip.AddrPort) {
	table := udpTable(family)
	if table == nil {
		return nil
	}
	rows := int(binary.LittleEndian.Uint32(table))
	for row := range slices.Chunk(table[4:4+rows*rowBytes], rowBytes) {
		ip, _ := netip.AddrFromSlice(row[:addressBytes])
		bound = append(bound, netip.AddrPortFrom(ip, binary.BigEndian.Uint16(row[rowBytes-8:])))
	}
	return bound
}

// udpTable returns a count and that many rows, or nil if the system lacks the family.
func udpTable(family uintptr) []byte {
	const withProcessIDs = 1 // UDP_TABLE_OWNER_PID
	for size := uint32(4096); ; {
		table := make([]byte, size)
		status, _, _ := getExtendedUDPTable.Call(uintptr(unsafe.Pointer(&table[0])), uintptr(unsafe.Pointer(&size)), 0, family, withProcessIDs, 0)
		switch windows.Errno(status) {
		case windows.ERROR_SUCCESS:
			return table
		case windows.ERROR_INSUFFICIENT_BUFFER: // and size is now what it takes
		default:
			return nil
		}
	}
}
