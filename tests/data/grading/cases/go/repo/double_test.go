package double

import "testing"

func TestTwo(t *testing.T) {
	if Double(2) != 4 {
		t.Fatal("wrong")
	}
}
