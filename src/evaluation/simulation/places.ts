export interface Place {
  airport: string;
  city: string;
  country: string;
  language: string;
}

// Roughly by popularity, both as a home and as a destination.
const TABLE = `
LHR,London,GB,en-GB;CDG,Paris,FR,fr-FR;JFK,New York,US,en-US;MAD,Madrid,ES,es-ES;BER,Berlin,DE,de-DE
FCO,Rome,IT,it-IT;AMS,Amsterdam,NL,nl-NL;BCN,Barcelona,ES,es-ES;LIS,Lisbon,PT,pt-PT;IST,Istanbul,TR,tr-TR
DUB,Dublin,IE,en-IE;MUC,Munich,DE,de-DE;MXP,Milan,IT,it-IT;MAN,Manchester,GB,en-GB;VIE,Vienna,AT,de-AT
ATH,Athens,GR,el-GR;LAX,Los Angeles,US,en-US;DXB,Dubai,AE,ar-AE;CPH,Copenhagen,DK,da-DK;ZRH,Zürich,CH,de-CH
BKK,Bangkok,TH,th-TH;PRG,Prague,CZ,cs-CZ;NCE,Nice,FR,fr-FR;ARN,Stockholm,SE,sv-SE;WAW,Warsaw,PL,pl-PL
HND,Tokyo,JP,ja-JP;YYZ,Toronto,CA,en-CA;BRU,Brussels,BE,fr-BE;OSL,Oslo,NO,nb-NO;AGP,Málaga,ES,es-ES
SIN,Singapore,SG,en-SG;ORD,Chicago,US,en-US;BUD,Budapest,HU,hu-HU;EDI,Edinburgh,GB,en-GB;OPO,Porto,PT,pt-PT
HAM,Hamburg,DE,de-DE;MIA,Miami,US,en-US;HEL,Helsinki,FI,fi-FI;LYS,Lyon,FR,fr-FR;NAP,Naples,IT,it-IT
GRU,São Paulo,BR,pt-BR;SYD,Sydney,AU,en-AU;DEL,Delhi,IN,en-IN;RAK,Marrakesh,MA,fr-MA;KRK,Kraków,PL,pl-PL
MEX,Mexico City,MX,es-MX;ICN,Seoul,KR,ko-KR;GVA,Geneva,CH,fr-CH;KEF,Reykjavík,IS,is-IS;CAI,Cairo,EG,ar-EG
CPT,Cape Town,ZA,en-ZA;YUL,Montréal,CA,fr-CA;VCE,Venice,IT,it-IT;SVQ,Seville,ES,es-ES;BOS,Boston,US,en-US
EZE,Buenos Aires,AR,es-AR;SPU,Split,HR,hr-HR;HAN,Hanoi,VN,vi-VN;NBO,Nairobi,KE,en-KE;LIM,Lima,PE,es-PE
AKL,Auckland,NZ,en-NZ;RIX,Riga,LV,lv-LV;TLL,Tallinn,EE,et-EE;SOF,Sofia,BG,bg-BG;BOG,Bogotá,CO,es-CO`;

export const PLACES: readonly Place[] = TABLE.trim()
  .split(/[;\n]/)
  .map((row) => {
    const [airport, city, country, language] = row.split(',');
    return { airport, city, country, language };
  });
