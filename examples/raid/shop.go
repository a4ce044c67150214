package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/deemster/deemster"
)

type (
	// Redeem brings the receipt that the shop gave the player. Only the shop can say what that is worth.
	Redeem struct {
		Receipt string `deemster:"maxlen=64"`
	}
	Purchase struct {
		Who     deemster.Ref[Account]
		Receipt string
	}
	Verified struct {
		Gems int `deemster:"min=1"`
	}
)

func (r *raid) declareShop(shopURL string) {
	r.purchases = deemster.DeclareJob(r.game, func(ctx context.Context, p Purchase, try deemster.Attempt) (Verified, error) {
		return verify(ctx, shopURL, p.Receipt, try.Key)
	})
	deemster.Handle(r.game, func(tx *deemster.Tx, from deemster.Peer, ask Redeem) error {
		r.purchases.Start(tx, Purchase{r.accounts.AvatarRef(tx, from), ask.Receipt})
		tx.AwaitSave()
		return nil
	}).Limit(2, time.Second).TellRefusals()

	r.purchases.OnDone(func(tx *deemster.Tx, p Purchase, verified Verified, failed error) error {
		if failed != nil {
			r.news.EmitTo(tx, p.Who.Owner(tx), News{"The shop did not confirm that receipt."})
			tx.Audit(failed)
			return nil
		}
		me, err := r.accounts.Edit(tx, p.Who)
		if err != nil {
			return err
		}
		me.Gems += verified.Gems
		r.news.EmitTo(tx, p.Who.Owner(tx), News{fmt.Sprintf("You have bought %d gems.", verified.Gems)})
		return nil
	})
}

// verify spends a receipt. The shop answers a repeat under the same key as it did the first time.
func verify(ctx context.Context, shopURL, receipt, key string) (verified Verified, err error) {
	form := url.Values{"receipt": {receipt}} // not in the URL, which an error would take into the log
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, shopURL+"/verify", strings.NewReader(form.Encode()))
	if err != nil {
		return verified, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Idempotency-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return verified, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		err = json.NewDecoder(response.Body).Decode(&verified)
		return verified, err
	case http.StatusForbidden:
		return verified, deemster.Refuse("bad_receipt") // a refusal is not tried again
	}
	return verified, fmt.Errorf("the shop answered %s", response.Status)
}
