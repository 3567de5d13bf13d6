<office:document-content xmlns:office="o" xmlns:table="t" xmlns:text="x"><office:body>
<office:spreadsheet><table:table table:name="Posts"><table:table-row table:number-rows-repeated="1"><table:table-cell office:value-type="string"><text:p>text</text:p></table:table-cell>
<table:table-cell office:value-type="string"><text:p>date</text:p></table:table-cell>
</table:table-row>
<table:table-row table:number-rows-repeated="2"><table:table-cell office:value-type="string"><text:p>Ferry<text:s text:c="2"/>aground</text:p></table:table-cell>
<table:table-cell office:value-type="date" office:date-value="2024-03-01"/><table:table-cell table:number-columns-repeated="2" office:value-type="float" office:value="7"/></table:table-row>
</table:table></office:spreadsheet></office:body></office:document-content>
