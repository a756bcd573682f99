package view

import (
	"regexp"
	"strings"
	"testing"

	"roster/security"
)

func TestTheDocumentIsWholeSmallAndPassesTheFilter(t *testing.T) {
	document := Document()
	files, _ := page.ReadDir("page")
	for _, file := range files {
		if data, _ := page.ReadFile("page/" + file.Name()); file.Name() != "index.html" && !strings.Contains(document, string(data)) {
			t.Errorf("%s is not in the document", file.Name())
		}
	}
	if len(document) > 100_000 || strings.Count(document, "</script") != 1 {
		t.Errorf("the document has %d bytes, and ends a script %d times", len(document), strings.Count(document, "</script"))
	}
	if security.NewFilter().Clean(document) != document {
		t.Errorf("the filter changes the document: %+v", security.NewFilter().Inspect(document))
	}
}

func TestNothingInTheDocumentParsesMarkupOrFetches(t *testing.T) {
	if found := regexp.MustCompile(`(inner|outer|Adjacent)HTML|document\.write|DOMParser|eval\(|fetch\(|https?://|@import|url\(`).FindString(Document()); found != "" {
		t.Errorf("the document has %s", found)
	}
}
