package rehearsal

import (
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/card/wrap"
)

// framedFiles are the files of a test's card with their headers and trailers, one for each series.
type framedFiles struct {
	apart  *wrap.File // the card's file without them
	route  card.Wrapped
	series []*framedFile // in the order of their first records
}

type framedFile struct {
	shownFile
	data []byte
}

// newFramedFiles returns nil for a file that keeps no header or trailer apart.
func newFramedFiles(apart *wrap.File, route card.Wrapped) *framedFiles {
	if apart.Framed() == nil {
		return nil
	}
	return &framedFiles{apart: apart, route: route}
}

func (f *framedFiles) add(body []byte) (err error) {
	if len(body) == 0 && f.next() != nil { // no rolled file is empty
		return nil
	}
	file := f.of(f.apart.Series(body))
	file.data, err = file.appendRecord(file.data, body, nil)
	return err
}

func (f *framedFiles) of(by string) *framedFile {
	if i := slices.IndexFunc(f.series, func(file *framedFile) bool { return file.Place.By == by }); i >= 0 {
		return f.series[i]
	}
	file := &framedFile{shownFile: shownFile{File: f.apart.Framed(), next: f.next}}
	file.Place.By = by
	f.series = append(f.series, file)
	return file
}

func (f *framedFiles) next() *wrap.File {
	if f.route.Next() == nil {
		return nil
	}
	return f.apart.Framed()
}

// whole returns the files one after the other.
func (f *framedFiles) whole() (data []byte, _ error) {
	for _, file := range f.series {
		end, err := file.End(file.held)
		if err != nil {
			return nil, err
		}
		data = slices.Concat(data, file.data, end)
	}
	return data, nil
}
