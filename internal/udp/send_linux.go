package udp

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// A run is several datagrams that pass through the network stack as one message, and that the kernel
// or the card cuts apart (UDP GSO). These are the kernel's limits on one.
const (
	runDatagrams = 64
	runBytes     = 65507
)

// segmentSize is the control message that says where to cut.
type segmentSize struct {
	header unix.Cmsghdr
	size   uint16
}

// runLength counts the leading datagrams that have one address and one size; the last may be shorter.
func runLength(queue []outgoing) int {
	first := queue[0]
	for i := 1; ; i++ {
		if i == len(queue) || i == runDatagrams || queue[i].to != first.to || queue[i].end-first.start > runBytes ||
			queue[i].size() > first.size() || queue[i-1].size() < first.size() {
			return i
		}
	}
}

func (n *native) send(queue []outgoing, bytes []byte) {
	for len(queue) > 0 {
		count := 0
		for count < batch && len(queue) > 0 {
			length := 1
			if n.gso {
				length = runLength(queue)
			}
			if n.prepare(count, queue[:length], bytes) {
				count++
			}
			queue = queue[length:]
		}
		for i := 0; i < count; {
			sent, errno := n.out.transfer(unix.SYS_SENDMMSG, n.fd, i, count)
			if sent == 0 && len(n.runs[i]) > 1 && errno != unix.EAGAIN {
				n.sendApart(i, bytes, errno)
			}
			i += max(sent, 1)
		}
	}
}

// prepare makes run the i-th message, unless this socket cannot reach its kind of address.
func (n *native) prepare(i int, run []outgoing, bytes []byte) bool {
	h := &n.out.headers[i]
	if h.Namelen = n.out.names[i].set(run[0].to, n.ipv6); h.Namelen == 0 {
		return false
	}
	n.runs[i] = run
	h.Iov.Base = &bytes[run[0].start]
	h.Iov.SetLen(run[len(run)-1].end - run[0].start)
	h.Control = nil
	h.SetControllen(0)
	if len(run) > 1 {
		s := &n.sizes[i]
		s.header.Level, s.header.Type, s.size = unix.IPPROTO_UDP, unix.UDP_SEGMENT, uint16(run[0].size())
		s.header.SetLen(unix.CmsgLen(2))
		h.Control = (*byte)(unsafe.Pointer(s))
		h.SetControllen(int(unsafe.Sizeof(*s)))
	}
	return true
}

// sendApart repeats a refused run one datagram at a time. Segmentation is blamed only if that works:
// a bad address gives the same error, and a peer chooses its own address. EMSGSIZE is about one path.
func (n *native) sendApart(i int, bytes []byte, refusal unix.Errno) {
	run, delivered := n.runs[i], 0
	for j := range run {
		n.prepare(i, run[j:j+1], bytes)
		sent, _ := n.out.transfer(unix.SYS_SENDMMSG, n.fd, i, i+1)
		delivered += sent
	}
	if delivered == len(run) && refusal != unix.EMSGSIZE && refusal != unix.ENOBUFS {
		n.gso = false
	}
}
