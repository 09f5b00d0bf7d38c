package jupyter

// This file has the wire format. A message is a list of ZeroMQ frames:
//
//	route...  "<IDS|MSG>"  signature  header  parent's header  metadata  content  buffers...
//
// The signature is an HMAC of the four frames that follow it, which are JSON.

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

const (
	protocolVersion = "5.3"
	delimiter       = "<IDS|MSG>"
	signedFrames    = 4
)

type header struct {
	ID       string `json:"msg_id"`
	Type     string `json:"msg_type"`
	Session  string `json:"session"`
	Username string `json:"username"`
	Date     string `json:"date"`
	Version  string `json:"version"`
}

// A request is a message from a client, whose signature has been checked.
type request struct {
	kind     string   // such as "execute_request"
	route    [][]byte // leads a reply back to the client
	header   []byte   // goes back unchanged, as the parent of all that answers it
	content  []byte
	received time.Time
}

// A dict is the content of a message to the clients.
type dict map[string]any

// A codec encodes and signs the messages of one kernel, and checks those of its clients.
// It is safe for concurrent use.
type codec struct {
	key     []byte // empty if the user has turned signatures off
	session string // by which clients notice a restart

	mu sync.Mutex
	// accepted has the signature of each request so far. None is ever forgotten, as its
	// request could then be replayed.
	accepted map[string]bool
}

func newCodec(key string) *codec {
	return &codec{key: []byte(key), session: rand.Text(), accepted: make(map[string]bool)}
}

// sign returns the signature of some frames, in hexadecimal.
func (c *codec) sign(frames [][]byte) []byte {
	if len(c.key) == 0 {
		return nil
	}
	mac := hmac.New(sha256.New, c.key)
	for _, frame := range frames {
		mac.Write(frame)
	}
	return hex.AppendEncode(nil, mac.Sum(nil))
}

// verify accepts a right signature, once.
func (c *codec) verify(signature []byte, frames [][]byte) error {
	if len(c.key) == 0 {
		return nil
	}
	// The time that hmac.Equal takes does not tell how much of a guess was right.
	if !hmac.Equal(signature, c.sign(frames)) {
		return errors.New("its signature is wrong")
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.accepted[string(signature)] {
		return errors.New("it has been received before")
	}
	c.accepted[string(signature)] = true
	return nil
}

// decode returns the request that frames hold. It parses nothing that is not signed.
func (c *codec) decode(frames [][]byte) (*request, error) {
	at := slices.IndexFunc(frames, func(frame []byte) bool { return string(frame) == delimiter })
	if at < 0 || len(frames) < at+2+signedFrames {
		return nil, errors.New("it lacks frames")
	}
	route := frames[:at]
	signature := frames[at+1]
	signed := frames[at+2:][:signedFrames]
	if err := c.verify(signature, signed); err != nil {
		return nil, err
	}

	req := &request{route: route, header: signed[0], content: signed[3], received: time.Now()}
	var h header
	if err := json.Unmarshal(req.header, &h); err != nil {
		return nil, fmt.Errorf("its header: %w", err)
	}
	req.kind = h.Type
	return req, nil
}

// encode returns the frames of a message that answers parent, which may be nil.
func (c *codec) encode(route [][]byte, parent *request, kind string, content dict) [][]byte {
	h := header{
		ID:       rand.Text(),
		Type:     kind,
		Session:  c.session,
		Username: "graft",
		Date:     time.Now().UTC().Format("2006-01-02T15:04:05.000000Z"), // Python's times end at microseconds
		Version:  protocolVersion,
	}
	empty := []byte("{}")
	parentHeader := empty
	if parent != nil {
		parentHeader = parent.header
	}
	signed := [][]byte{marshal(h), parentHeader, empty, marshal(content)}
	return slices.Concat(route, [][]byte{[]byte(delimiter), c.sign(signed)}, signed)
}

// marshal encodes a tree of strings, integers and booleans, which cannot fail.
func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
