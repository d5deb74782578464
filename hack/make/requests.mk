.PHONY: verify-requests-page bench-requests

verify: verify-requests-page

verify-requests-page: ## Ask and approve in Chromium, leaving screenshots in bin/screenshots
	go test -C hack -count=1 -tags tools -run TestRequestsInABrowser ./e2e/login

bench-requests: ## Time from an approval to access, among 10,000 Users and kept requests (ARGS=-users=N for another number)
	go test -C hack -timeout 60m ./e2e/requests -run '^$$' -bench Approval -benchtime 21x $(ARGS)
